! The pressure step of an incompressible flow in a channel, which is periodic along x and y and has walls along z.
! The program has its own 2-D decomposition and ghost cells, and runs on any number of ranks.
!
! The grid is staggered: p(i, j, k) lies at a cell's centre, and u, v and w on its upper faces.

program pressure
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use mpi_f08
  use roofbeam
  implicit none

  real(dp), parameter :: length(3) = [4, 2, 1], dt = 0.01_dp
  real(dp), allocatable, dimension(:, :, :) :: u, v, w, p
  real(dp) :: h(3), before, after
  integer :: n(3), i1, i2, j1, j2, nz, rank, step, threading
  type(MPI_Comm) :: plane
  type(roofbeam_fft) :: solver

  call MPI_Init_thread(MPI_THREAD_FUNNELED, threading)
  call decompose()
  allocate (u(i1 - 1:i2 + 1, j1 - 1:j2 + 1, 0:nz), source=0.0_dp)
  allocate (v, w, p, source=u)

  ! fd2 inverts the 7-point stencil, which is exactly the divergence of the gradient below.
  call solver%create(n, "operator=fd2 bc=periodic,periodic,neumann length=4,2,1", plane%mpi_val, &
                     lo=[i1, j1, 1], hi=[i2, j2, nz])
  do step = 1, 5
    call stir()
    before = largest(divergence())
    call solver%solve(-divergence()/dt, p(i1:i2, j1:j2, 1:nz))
    call subtract_gradient()
    after = largest(divergence())
    if (rank == 0) print "('Step ', i0, ': the divergence falls from', es9.2, ' to', es9.2)", step, before, after
    if (.not. after < 1e-11_dp*before) error stop "the flow is not free of divergence"
  end do
  call solver%destroy()
  call MPI_Finalize()

contains

  subroutine decompose()
    integer :: ranks, parts(2), place(2)
    parts = 0
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call MPI_Dims_create(ranks, 2, parts)
    call MPI_Cart_create(MPI_COMM_WORLD, 2, parts, [.true., .true.], .false., plane)
    call MPI_Comm_rank(plane, rank)
    call MPI_Cart_coords(plane, rank, 2, place)
    n = max([50, 32, 20], [parts, 1])
    h = length/n
    i1 = n(1)*place(1)/parts(1) + 1
    i2 = n(1)*(place(1) + 1)/parts(1)
    j1 = n(2)*place(2)/parts(2) + 1
    j2 = n(2)*(place(2) + 1)/parts(2)
    nz = n(3)
  end subroutine

  ! A random force stands in for advection and viscosity. Nothing flows through the walls.
  subroutine stir()
    real(dp) :: force(i1:i2, j1:j2, nz, 3)
    call random_number(force)
    u(i1:i2, j1:j2, 1:) = u(i1:i2, j1:j2, 1:) + dt*force(:, :, :, 1)
    v(i1:i2, j1:j2, 1:) = v(i1:i2, j1:j2, 1:) + dt*force(:, :, :, 2)
    w(i1:i2, j1:j2, 1:nz - 1) = w(i1:i2, j1:j2, 1:nz - 1) + dt*force(:, :, :nz - 1, 3)
    call fill_ghosts(u)
    call fill_ghosts(v)
  end subroutine

  subroutine subtract_gradient()
    call fill_ghosts(p)
    u(:i2, :, :) = u(:i2, :, :) - dt*(p(i1:, :, :) - p(:i2, :, :))/h(1)
    v(:, :j2, :) = v(:, :j2, :) - dt*(p(:, j1:, :) - p(:, :j2, :))/h(2)
    w(:, :, 1:nz - 1) = w(:, :, 1:nz - 1) - dt*(p(:, :, 2:) - p(:, :, 1:nz - 1))/h(3)
  end subroutine

  function divergence()
    real(dp) :: divergence(i1:i2, j1:j2, nz)
    divergence = (u(i1:i2, j1:j2, 1:) - u(:i2 - 1, j1:j2, 1:))/h(1) &
                 + (v(i1:i2, j1:j2, 1:) - v(i1:i2, :j2 - 1, 1:))/h(2) &
                 + (w(i1:i2, j1:j2, 1:) - w(i1:i2, j1:j2, :nz - 1))/h(3)
  end function

  real(dp) function largest(field)
    real(dp), intent(in) :: field(:, :, :)
    call MPI_Allreduce(maxval(abs(field)), largest, 1, MPI_DOUBLE_PRECISION, MPI_MAX, plane)
  end function

  subroutine fill_ghosts(field)
    real(dp), intent(inout) :: field(i1 - 1:, j1 - 1:, 0:)
    call shift(field(i2, :, :), field(i1 - 1, :, :), axis=0, by=1)
    call shift(field(i1, :, :), field(i2 + 1, :, :), axis=0, by=-1)
    call shift(field(:, j2, :), field(:, j1 - 1, :), axis=1, by=1)
    call shift(field(:, j1, :), field(:, j2 + 1, :), axis=1, by=-1)
  end subroutine

  subroutine shift(sent, received, axis, by)
    real(dp), intent(in), contiguous :: sent(:, :)
    real(dp), intent(out), contiguous :: received(:, :)
    integer, intent(in) :: axis, by
    integer :: from, to
    call MPI_Cart_shift(plane, axis, by, from, to)
    call MPI_Sendrecv(sent, size(sent), MPI_DOUBLE_PRECISION, to, 0, &
                      received, size(received), MPI_DOUBLE_PRECISION, from, 0, plane, MPI_STATUS_IGNORE)
  end subroutine

end program
