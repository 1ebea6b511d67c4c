! As caller.cpp.

module start_values
  use roofbeam
  implicit none
contains
  pure double precision function start_value(x)
    double precision, intent(in) :: x(:)
    start_value = 1/(1 + x(1))
  end function

  subroutine first_run(grid)
    type(roofbeam_grid), intent(inout) :: grid
    call grid%fill(start_value)
  end subroutine
end module

program caller
  use mpi
  use roofbeam
  use start_values
  implicit none
  type(roofbeam_fft) :: fft
  type(roofbeam_mg) :: mg
  type(roofbeam_fmm) :: fmm
  type(roofbeam_combi) :: combi
  type(roofbeam_ci) :: ci
  character(200) :: name, options, word
  double precision, allocatable :: f(:, :, :), u(:, :, :), x(:), y(:), points(:, :), gradient(:, :), samples(:)
  double precision :: start
  integer :: n, repeats, i, rank, thread_level, error, sides(3), values

  call MPI_Init_thread(MPI_THREAD_FUNNELED, thread_level, error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call get_command_argument(1, name)
  call get_command_argument(2, word)
  read (word, *) n
  call get_command_argument(3, options)
  call get_command_argument(4, word)
  read (word, *) repeats

  sides = 0
  values = 0
  select case (name)
  case ("fft")
    call fft%create([n, n, n], options, MPI_COMM_WORLD)
    sides = fft%hi() - fft%lo() + 1
  case ("mg")
    call mg%create([n, n, n], options, MPI_COMM_WORLD)
    sides = mg%hi() - mg%lo() + 1
  case ("fmm")
    call fmm%create(options, MPI_COMM_WORLD)
    values = n
  case ("combi")
    call combi%create(options, first_run, comm=MPI_COMM_WORLD)
  case ("ci")
    call ci%create(options, MPI_COMM_WORLD)
    values = int(ci%hi() - ci%lo() + 1)
  end select
  allocate (f(sides(1), sides(2), sides(3)), x(values), points(3, n), samples(repeats))
  call random_number(f)
  call random_number(x)
  call random_number(points)
  f = f - 0.5d0
  x = x - 0.5d0
  allocate (u, mold=f)
  allocate (y, mold=x)
  allocate (gradient, mold=points)

  do i = 1, repeats
    call MPI_Barrier(MPI_COMM_WORLD, error)
    start = MPI_Wtime()
    select case (name)
    case ("fft")
      call fft%solve(f, u)
    case ("mg")
      call mg%solve(f, u)
    case ("fmm")
      call fmm%set_points(points)
      call fmm%solve(x, y, gradient)
      start = start + fmm%check_seconds()
    case ("combi")
      call combi%solve()
    case ("ci")
      call ci%apply(x, y)
    end select
    samples(i) = MPI_Wtime() - start
  end do
  if (rank == 0) print "(f14.9)", samples
  call MPI_Finalize(error)
end program
