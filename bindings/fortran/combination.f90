!> The sparse-grid combination technique.
module roofbeam_combination
  use, intrinsic :: iso_c_binding
  use roofbeam_arrays
  use roofbeam_calls
  use roofbeam_grids
  use roofbeam_solvers
  implicit none
  private
  public :: roofbeam_combi

  !> Runs the caller's task on many coarse grids, and combines them.
  type, extends(roofbeam_solver) :: roofbeam_combi
  contains
    procedure :: create
    procedure :: solve
    procedure :: evaluate
    procedure :: dimensions
    procedure :: steps => steps_taken
    procedure, private :: assign_combi
    generic :: assignment(=) => assign_combi
  end type

  abstract interface
    !> Sets the values at the start.
    subroutine first_run_of_task(grid)
      import
      type(roofbeam_grid), intent(inout) :: grid
    end subroutine

    !> Takes the time steps `first` to `last`, counted from 1.
    subroutine next_run_of_task(grid, first, last)
      import
      type(roofbeam_grid), intent(inout) :: grid
      integer, intent(in) :: first, last
    end subroutine

    !> In any unit, to share out the grids by.
    real(c_double) function cost_of_task(level, points)
      import
      integer, intent(in) :: level(:)
      integer(c_int64_t), intent(in) :: points
    end function
  end interface

  type :: task
    procedure(first_run_of_task), pointer, nopass :: first_run => null()
    procedure(next_run_of_task), pointer, nopass :: next_run => null()
    procedure(cost_of_task), pointer, nopass :: cost => null()
  end type

  type, bind(c) :: c_task
    type(c_funptr) :: first_run = c_null_funptr, next_run = c_null_funptr, cost = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
  end type

  interface
    integer(c_int) function roofbeam_combi_create_f(solver, comm, options, in_c) bind(c)
      import
      type(c_ptr), intent(out) :: solver
      integer(c_int), intent(in), optional :: comm
      character(kind=c_char), intent(in) :: options(*)
      type(c_task), intent(in) :: in_c
    end function

    integer(c_int) function roofbeam_combi_solve(solver, steps) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: steps
    end function
  end interface

  procedure(two_array_call), bind(c) :: roofbeam_combi_evaluate
  procedure(integer_query), bind(c) :: roofbeam_combi_dimensions, roofbeam_combi_steps
  procedure(real_query), bind(c) :: roofbeam_combi_seconds
  procedure(record_call), bind(c) :: roofbeam_combi_record
  procedure(agree_call), bind(c) :: roofbeam_combi_agree
  procedure(destroy_call), bind(c) :: roofbeam_combi_destroy

contains

  !> The procedures must last as long as the solver. Without `cost`, a grid costs as much as it has points.
  subroutine create(self, options, first_run, next_run, cost, comm, status)
    class(roofbeam_combi), intent(inout) :: self
    character(*), intent(in) :: options
    procedure(first_run_of_task) :: first_run
    procedure(next_run_of_task), optional :: next_run
    procedure(cost_of_task), optional :: cost
    integer, intent(in), optional :: comm
    integer, intent(out), optional :: status
    type(task), pointer :: given
    class(*), pointer :: callbacks
    type(c_task) :: in_c
    type(c_ptr) :: handle
    allocate (given)
    in_c%user = c_loc(given)
    given%first_run => first_run
    in_c%first_run = c_funloc(first_run_for_c)
    if (present(next_run)) then
      given%next_run => next_run
      in_c%next_run = c_funloc(next_run_for_c)
    end if
    if (present(cost)) then
      given%cost => cost
      in_c%cost = c_funloc(cost_for_c)
    end if
    call report(roofbeam_combi_create_f(handle, comm, trim(options)//c_null_char, in_c), status)
    callbacks => given
    call adopt(self, handle, roofbeam_combi_record, roofbeam_combi_seconds, roofbeam_combi_agree, &
               roofbeam_combi_destroy, callbacks)
  end subroutine

  !> Takes this many further time steps, or none, and combines the grids. The first call begins with `first_run`.
  subroutine solve(self, steps, status)
    class(roofbeam_combi), intent(inout) :: self
    integer, intent(in), optional :: steps
    integer, intent(out), optional :: status
    integer(c_int64_t) :: further
    further = 0
    if (present(steps)) further = steps
    call report(roofbeam_combi_solve(handle_of(self), further), status)
  end subroutine

  !> The combined solution at points of the shape (dimensions, n). All ranks give the same points.
  subroutine evaluate(self, points, values, status)
    class(roofbeam_combi), intent(inout) :: self
    real(c_double), intent(in), target :: points(:, :)
    real(c_double), intent(inout), target :: values(:)
    integer, intent(out), optional :: status
    character(complaint_length) :: complaint
    integer(c_int) :: outcome
    complaint = ""
    if (c_associated(handle_of(self))) call require_rows("points", points, self%dimensions(), complaint)
    outcome = agreement(self, complaint)
    if (outcome == roofbeam_ok) outcome = in_and_out(self, roofbeam_combi_evaluate, points, values)
    call report(outcome, status)
  end subroutine

  integer function dimensions(self)
    class(roofbeam_combi), intent(in) :: self
    dimensions = int(integer_from(self, roofbeam_combi_dimensions))
  end function

  integer function steps_taken(self)
    class(roofbeam_combi), intent(in) :: self
    steps_taken = int(integer_from(self, roofbeam_combi_steps))
  end function

  integer(c_int) function first_run_for_c(handle, user) result(status) bind(c, name="")
    type(c_ptr), value :: handle, user
    type(task), pointer :: given
    type(roofbeam_grid) :: grid
    call c_f_pointer(user, given)
    grid = grid_from_c(handle)
    call given%first_run(grid)
    status = grid%status
  end function

  integer(c_int) function next_run_for_c(handle, first_step, steps, user) result(status) bind(c, name="")
    type(c_ptr), value :: handle, user
    integer(c_int64_t), value :: first_step, steps
    type(task), pointer :: given
    type(roofbeam_grid) :: grid
    call c_f_pointer(user, given)
    grid = grid_from_c(handle)
    call given%next_run(grid, int(first_step) + 1, int(first_step + steps))
    status = grid%status
  end function

  integer(c_int) function cost_for_c(level, axes, points, cost, user) result(status) bind(c, name="")
    integer(c_int64_t), value :: axes, points
    integer(c_int), intent(in) :: level(axes)
    real(c_double), intent(out) :: cost
    type(c_ptr), value :: user
    type(task), pointer :: given
    call c_f_pointer(user, given)
    cost = given%cost(level, points)
    status = roofbeam_ok
  end function

  impure elemental subroutine assign_combi(self, other)
    class(roofbeam_combi), intent(inout) :: self
    type(roofbeam_combi), intent(in) :: other
    call share(self, other)
  end subroutine

end module
