! Checks the Fortran module, on any number of ranks. Its argument says who starts MPI: `caller`, `roofbeam` or
! `nobody`. With `fails`, a call without a status fails. With `copies`, it only copies solvers and lets them go.

module checks
  use, intrinsic :: iso_fortran_env, only: dp => real64, int64
  use mpi
  use roofbeam
  implicit none

  real(dp), parameter :: pi = acos(-1.0_dp)
  integer, parameter :: n(3) = [12, 10, 7]
  character(60), parameter :: walls = "bc=periodic,dirichlet,neumann length=2,1,3"
  integer, allocatable :: comm  ! Absent as an argument unless it is allocated.
  integer :: rank = 0, ranks = 1, status, task_status, costs = 0
  logical :: is_last = .true.

contains

  subroutine check(holds, claim)
    logical, intent(in) :: holds
    character(*), intent(in) :: claim
    if (.not. holds) error stop "Not true: "//claim//". The last error was: "//roofbeam_last_error()
  end subroutine

  subroutine check_refused(words)
    character(*), intent(in) :: words
    call check(status == roofbeam_input_error, "it is refused with "//words)
    call check(index(roofbeam_last_error(), words) > 0, "the message has "//words)
  end subroutine

  ! An eigenvector of the 7-point stencil, and the part of its eigenvalue that each axis gives.
  subroutine find_mode(f, eigenvalues)
    real(dp), intent(out) :: f(n(1), n(2), n(3)), eigenvalues(3)
    integer :: i, j, k
    do concurrent(i=1:n(1), j=1:n(2), k=1:n(3))
      f(i, j, k) = sin(2*pi*(i - 0.5)/12 + 1)*sin(3*pi*(j - 0.5)/10)*cos(2*pi*(k - 0.5)/7)
    end do
    eigenvalues = [12*sin(pi/12), 20*sin(3*pi/20), 14*sin(pi/7)/3]**2
  end subroutine

  subroutine check_fft()
    type :: cell
      real(dp) :: density, pressure
    end type
    type(roofbeam_fft) :: solver
    type(cell) :: cells(n(1), n(2), n(3))
    real(dp) :: f(n(1), n(2), n(3)), p(0:n(1) + 1, 0:n(2) + 1, 0:n(3) + 1), eigenvalues(3)
    real(dp) :: plane(n(1), n(2)), turned(n(2), n(1)), line(n(1))
    integer :: i1, i2
    call find_mode(f, eigenvalues)
    i1 = n(1)*rank/ranks + 1
    i2 = n(1)*(rank + 1)/ranks
    call solver%solve(f, p, status)
    call check_refused("has not been created")
    call solver%create(n, "colour=red", comm, status=status)
    call check_refused("colour")
    call solver%create(n, comm=comm, lo=[1, 1, 1], status=status)
    call check_refused("both lo and hi")

    call solver%create(n, walls//"operator=fd2    ", comm, [i1, 1, 1], [i2, n(2), n(3)])
    call check(all(solver%lo() == [i1, 1, 1]) .and. all(solver%hi() == [i2, n(2:)]), "the box is the caller's")
    call check(all(solver%shape() == n) .and. solver%cells() == size(f(i1:i2, :, :)), "the sizes are right")
    p = 5
    call solver%solve(f(i1:i2, :, :), p(i1:i2, 1:n(2), 1:n(3)))
    call check(all(abs(sum(eigenvalues)*p(i1:i2, 1:n(2), 1:n(3)) - f(i1:i2, :, :)) < 1e-12), "a section is solved")
    call check(count(p > 4) == size(p) - solver%cells(), "the ghosts are left alone")
    cells = cell(5, 0)
    cells%pressure = f
    call solver%solve(cells%pressure, cells%pressure)
    call check(all(abs(sum(eigenvalues)*cells%pressure - f) < 1e-12 .and. cells%density > 4), "a component is solved")
    p = 0
    p(i1:i2, 1:n(2), 1:n(3)) = f(i1:i2, :, :)
    call solver%solve(p(i1:i2, 1:n(2), 1:n(3)), p(i2:i1:-1, 1:n(2), 1:n(3)))
    call check(all(abs(sum(eigenvalues)*p(i2:i1:-1, 1:n(2), 1:n(3)) - f(i1:i2, :, :)) < 1e-12), &
               "a section runs backwards")
    call check(index(solver%record(), '"app":"fft"') > 0, "there is a record")
    call check(solver%seconds() > 0, "it took time")

    call solver%create(n(:2), "bc=periodic,dirichlet length=2,1 operator=fd2", comm)
    if (is_last) call solver%solve(f(:, :, 1), turned, status)
    if (.not. is_last) call solver%solve(f(:, :, 1), plane, status)
    call check_refused("u has the shape (10, 12)")
    call solver%solve(f(:, :, 1), plane, status)
    call check(status == roofbeam_ok .and. all(abs(sum(eigenvalues(:2))*plane - f(:, :, 1)) < 1e-12), &
               "a plane is solved")

    ! All ranks but the last have an empty box.
    call solver%create(n(:1), "length=2 operator=fd2", comm, [1], [merge(n(1), -3, is_last)])
    i2 = int(solver%cells())
    call solver%solve(f(:i2, 1, 1), line(:i2))
    call check(all(abs(eigenvalues(1)*line(:i2) - f(:i2, 1, 1)) < 1e-12), "a line is solved")
  end subroutine

  subroutine check_multigrid()
    type(roofbeam_mg) :: solver
    real(dp) :: whole(n(1), n(2), n(3)), p(0:n(1) + 1, 0:n(2) + 1, 0:n(3) + 1), eigenvalues(3)
    integer :: lo(3), hi(3), from_zero
    call find_mode(whole, eigenvalues)
    call solver%create(n, walls//"tolerance=1e-11", comm)
    lo = solver%lo()
    hi = solver%hi()
    associate (f => whole(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)), u => p(lo(1):hi(1), lo(2):hi(2), lo(3):hi(3)))
      call solver%set_coefficient(2 + 0*f)
      call solver%solve(f, u)
      call check(all(abs(2*sum(eigenvalues)*u - f) < 1e-8), "multigrid solves")
      call check(solver%residual() <= 1e-11, "the residual is small")
      from_zero = solver%cycles()
      call solver%solve(f, u, guess=u)
      call check(solver%cycles() < from_zero, "a guess saves cycles")
      call solver%create(n, walls//"tolerance=1e-11 max_cycles=1", comm)
      call solver%solve(f, u, status=status)
      call check(status == roofbeam_run_error, "one cycle is too few")
    end associate
  end subroutine

  subroutine check_fmm()
    type(roofbeam_fmm) :: solver
    real(dp) :: origin(3, 1), rows(4, 2), potential(2), gradient(5, 2)
    origin = 0
    rows = reshape([0, 3, 4, -1, 2, 0, 0, -1], [4, 2])
    call solver%create(comm=comm)
    call solver%set_points(rows(:merge(4, 3, is_last), :), status=status)
    call check_refused("points must have the shape (3, n), and has (4, 2)")
    call solver%set_points(origin, targets=rows(:3, :))
    call check(solver%sources() == 1, "there is one source")
    call check(solver%targets() == 2, "there are two targets")
    call solver%solve([1.0_dp], potential)
    call check(all(abs(potential - ranks/[5.0_dp, 2.0_dp]) < 1e-6), "the potential is right")
    call solver%solve([1.0_dp], rows(4, :))
    call check(all(abs(rows(4, :) - potential) < 1e-6), "a row takes the potential")
    call solver%solve([1.0_dp], gradient=gradient(:3, :))
    call check(all(abs(gradient(:3, 2) + ranks*rows(:3, 2)/8) < 1e-6), "the gradient is right")
  end subroutine

  pure real(dp) function plane_at(x)
    real(dp), intent(in) :: x(:)
    plane_at = x(1) + 2*x(2)
  end function

  subroutine first_run(grid)
    type(roofbeam_grid), intent(inout) :: grid
    real(dp), allocatable :: before(:), after(:)
    integer :: members, error
    call grid%fill(plane_at)
    call check(abs(grid%values(grid%place(grid%hi)) - plane_at(grid%hi/2.0_dp**grid%level)) < 1e-15, "it is filled")
    call grid%neighbours(1, before, after)
    call check(size(after) == grid%hi(2) - grid%lo(2) + 1, "a slice lies across the first axis")
    if (grid%lo(1) > 0) &
      call check(abs(before(1) - plane_at((grid%lo - [1, 0])/2.0_dp**grid%level)) < 1e-15, "it is next")
    if (allocated(comm)) then
      call MPI_Comm_size(grid%group(), members, error)
      call check(members == ranks, "the group has all ranks")
    end if
    if (is_last) grid%status = task_status
  end subroutine

  ! Adds the number of each step.
  subroutine next_run(grid, first, last)
    type(roofbeam_grid), intent(inout) :: grid
    integer, intent(in) :: first, last
    integer :: i, j, step
    do concurrent(i=grid%lo(1):grid%hi(1), j=grid%lo(2):grid%hi(2))
      grid%values(grid%place([i, j])) = grid%values(grid%place([i, j])) + sum([(step, step=first, last)])
    end do
  end subroutine

  real(dp) function cost(level, points)
    integer, intent(in) :: level(:)
    integer(int64), intent(in) :: points
    call check(points == product(2**level + 1), "a grid's points follow from its level")
    costs = costs + 1
    cost = 1
  end function

  subroutine check_combination()
    type(roofbeam_combi) :: solver
    character(80) :: options
    real(dp) :: values(1)
    write (options, "('lmin=3,2 lmax=5,4 combine_every=2 groups=', i0, 'x1')") ranks
    call solver%create(options, first_run, next_run, cost, comm)
    task_status = roofbeam_run_error
    call solver%solve(status=status)
    call check(status == roofbeam_run_error, "a task can fail")
    task_status = roofbeam_ok
    call solver%solve(3)
    call solver%evaluate(reshape([0.3_dp, 0.7_dp], [1, 2]), values, status)
    call check_refused("(2, n)")
    call solver%evaluate(reshape([0.3_dp, 0.7_dp], [2, 1]), values)
    call check(abs(values(1) - 7.7_dp) < 1e-12 .and. costs > 0, "the combination is right")
    call check(solver%steps() == 3, "it took three steps")
  end subroutine

  subroutine check_shell_model()
    type(roofbeam_ci) :: solver
    type(roofbeam_level), allocatable :: levels(:)
    type(roofbeam_nucleon), allocatable :: nucleons(:)
    character(32), allocatable :: orbits(:)
    real(dp), allocatable :: x(:), y(:)
    call solver%create("space=sd protons=0 neutrons=2 force=pairing states=2", comm)
    call solver%solve(levels)
    ! One pair, spread over the shell's six places.
    call check(size(levels) == 2 .and. abs(levels(1)%energy + 6) < 1e-8, "the energy is right")
    call check(nint(levels(1)%j) == 0 .and. nint(levels(1)%t) == 1 .and. levels(1)%parity == 1, "the level is 0+")
    allocate (orbits, source=solver%orbits())
    call check(orbits(6) == "neutron 0d5/2" .and. abs(levels(1)%occupations(6) - 1) < 1e-6, "half are in 0d5/2")
    allocate (nucleons, source=solver%occupied(solver%dimension()))
    call check(all(nucleons%orbit > 3) .and. sum(nucleons%twice_m) == 0, "a state has two neutrons")
    allocate (x, source=solver%vector(1))
    call check(size(x) == solver%hi() - solver%lo() + 1, "a vector has this rank's states")
    allocate (y, mold=x)
    call solver%apply(x, y, parity=1)
    call check(all(abs(y + 6*x) < 1e-6), "the vector is an eigenvector")

    call solver%create("space=0-1 protons=1 neutrons=1 parity=- lawson=0.2 states=2", comm)
    call solver%solve(levels)
    call check(levels(2)%lawson_energy > 0.1, "the centre of mass moves")
    call check(all(abs(levels%lawson_energy - 0.4*levels%centre_of_mass_quanta) < 1e-5), "the Lawson term is right")
  end subroutine

  logical function works(solver)
    type(roofbeam_fft), intent(inout) :: solver
    real(dp) :: u(8)
    call solver%solve([1, -1, 1, -1]*1.0_dp, u(::2), status)
    works = status == roofbeam_ok
  end function

  subroutine create_anew(solver)
    type(roofbeam_fft), intent(out) :: solver
    call solver%create([4])
  end subroutine

  subroutine check_copies()
    type :: simulation
      integer :: step = 0
      type(roofbeam_fft) :: solver
    end type
    type :: hierarchy
      real(dp), allocatable :: spacings(:)
      type(roofbeam_fft) :: solvers(3)
    end type
    type(roofbeam_fft) :: a, b, several(3)
    type(roofbeam_fft), allocatable :: cloned, moved
    type(roofbeam_combi) :: combination
    type(simulation) :: run, backup
    block
      type(roofbeam_fft) :: short_lived
      call short_lived%create([4])
      a = short_lived
    end block
    call check(works(a), "a solver outlives the variable that made it")
    a = a
    call check(works(a), "a solver can be assigned to itself")
    call create_anew(b)
    call create_anew(b)
    b = a
    several = a
    several(1) = several(2)
    call check(works(several(1)), "an array holds solvers")

    allocate (cloned, source=a)
    call check(works(cloned), "a clone works")
    deallocate (cloned)
    call check(works(a), "a clone's end leaves its original alone")
    allocate (cloned)
    cloned = a
    call move_alloc(cloned, moved)
    call check(works(moved), "a solver can be moved")
    deallocate (moved)

    call run%solver%create([4])
    backup = run
    call check(works(run%solver), "a component is left alone by an assignment")
    call check(works(backup%solver), "a component is assigned")
    run%solver = b
    call check(works(backup%solver), "a component has a hold of its own")
    call backup%solver%destroy()  ! gfortran assigns a component through a copy, which it does not finalize.
    block
      type(hierarchy) :: levels
      call levels%solvers(2)%create([4])
      call check(works(levels%solvers(2)), "a component holds an array of solvers")
      call levels%solvers(2)%destroy()  ! gfortran finalizes a copy of such an array.
    end block

    call a%destroy()
    call a%destroy()
    call check(.not. works(b), "destroy ends a solver for all that hold it")
    call combination%create("lmin=2,2 lmax=3,3", first_run)
    call combination%create("colour=red", first_run, status=status)
  end subroutine

end module

program fortran_calls
  use checks
  implicit none
  type(roofbeam_fmm) :: first
  character(10) :: mode
  logical :: has_started
  integer :: error

  call get_command_argument(1, mode)
  if (mode == "copies") then
    call check_copies()
    stop
  end if
  if (mode == "caller") call MPI_Init(error)
  if (mode /= "nobody") comm = MPI_COMM_WORLD
  call first%create(comm=comm)
  if (allocated(comm)) then
    call MPI_Comm_rank(comm, rank, error)
    call MPI_Comm_size(comm, ranks, error)
    is_last = rank == ranks - 1
  end if
  if (mode == "fails") call first%agree(merge("the last rank's complaint", repeat(" ", 25), is_last))

  call check_fft()
  call check_multigrid()
  call check_fmm()
  call check_combination()
  call check_shell_model()
  call MPI_Initialized(has_started, error)
  call check(has_started .eqv. allocated(comm), "MPI runs only where it is needed")

  if (mode == "caller") call MPI_Finalize(error)
  call first%destroy()
  if (is_last) print "(3a)", "roofbeam ", roofbeam_version(), " is well"
end program
