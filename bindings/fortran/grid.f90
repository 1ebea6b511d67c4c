!> What a task of the combination technique works on.
module roofbeam_grids
  use, intrinsic :: iso_c_binding
  use roofbeam_calls
  implicit none
  private
  public :: roofbeam_grid, grid_from_c

  !> A rank's part of one full grid on the unit cube, valid during one call of a task. Along each axis it has the
  !> points `lo` to `hi`, and point i lies at i / 2**level, so that the grid's first is 0.
  type :: roofbeam_grid
    integer, allocatable :: level(:), lo(:), hi(:)
    !> The value at a point is `values(grid%place(point))`. The next along an axis lies that axis's stride further on.
    real(c_double), pointer, contiguous :: values(:) => null()
    integer(c_int64_t), allocatable :: strides(:)
    !> A task that sets this to anything but `roofbeam_ok` fails the solve. An error in a call on the grid ends the job.
    integer :: status = roofbeam_ok
    type(c_ptr), private :: handle = c_null_ptr
  contains
    procedure :: place
    procedure :: fill
    procedure :: neighbours
    procedure :: group
  end type

  type, bind(c) :: c_grid
    integer(c_int64_t) :: dimensions
    type(c_ptr) :: level, own_points, strides, values, internal
  end type

  abstract interface
    !> It is pure because all threads call it at once.
    pure real(c_double) function function_of_point(x)
      import
      real(c_double), intent(in) :: x(:)
    end function
  end interface

  type :: filling
    procedure(function_of_point), pointer, nopass :: value_at
    integer :: dimensions
  end type

  interface
    integer(c_int) function roofbeam_grid_fill(grid, value_at, user) bind(c)
      import
      type(c_ptr), value :: grid, user
      type(c_funptr), value :: value_at
    end function

    integer(c_int) function roofbeam_grid_neighbours(grid, axis, before, after, length) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int), value :: axis
      type(c_ptr), intent(out) :: before, after
      integer(c_int64_t), intent(out) :: length
    end function

    integer(c_int) function roofbeam_grid_group_f(grid, group) bind(c)
      import
      type(c_ptr), value :: grid
      integer(c_int), intent(out) :: group
    end function
  end interface

contains

  pure integer(c_int64_t) function place(self, point)
    class(roofbeam_grid), intent(in) :: self
    integer, intent(in) :: point(:)
    place = 1 + sum((point - self%lo)*self%strides)
  end function

  !> Sets each point from its coordinates.
  subroutine fill(self, value_at)
    class(roofbeam_grid), intent(inout) :: self
    procedure(function_of_point) :: value_at
    type(filling), target :: user
    user%value_at => value_at
    user%dimensions = size(self%level)
    call roofbeam_check(roofbeam_grid_fill(self%handle, c_funloc(value_for_c), c_loc(user)))
  end subroutine

  !> The slices on both sides of this rank's part, which are zero beyond a boundary. In each, the last of the
  !> other axes runs fastest. It is collective over the group.
  subroutine neighbours(self, axis, before, after)
    class(roofbeam_grid), intent(inout) :: self
    integer, intent(in) :: axis
    real(c_double), allocatable, intent(out) :: before(:), after(:)
    type(c_ptr) :: before_at, after_at
    integer(c_int64_t) :: length
    call roofbeam_check(roofbeam_grid_neighbours(self%handle, axis - 1, before_at, after_at, length))
    call copy_values(before_at, length, before)
    call copy_values(after_at, length, after)
  end subroutine

  !> The communicator of the ranks that share this grid. MPI is started unless it runs.
  integer function group(self)
    class(roofbeam_grid), intent(in) :: self
    call roofbeam_check(roofbeam_grid_group_f(self%handle, group))
  end function

  type(roofbeam_grid) function grid_from_c(handle) result(grid)
    type(c_ptr), intent(in) :: handle
    type(c_grid), pointer :: given
    integer(c_int), pointer :: level(:)
    type(c_range), pointer :: own_points(:)
    integer(c_int64_t), pointer :: strides(:)
    real(c_double), target, save :: no_values(0)
    call c_f_pointer(handle, given)
    call c_f_pointer(given%level, level, [given%dimensions])
    call c_f_pointer(given%own_points, own_points, [given%dimensions])
    call c_f_pointer(given%strides, strides, [given%dimensions])
    grid%handle = handle
    allocate (grid%level, source=level)
    allocate (grid%lo, source=int(own_points%begin))
    allocate (grid%hi, source=int(own_points%end) - 1)
    allocate (grid%strides, source=strides)
    grid%values => no_values
    if (all(grid%lo <= grid%hi)) call c_f_pointer(given%values, grid%values, [grid%place(grid%hi)])
  end function

  real(c_double) function value_for_c(x, user) bind(c, name="")
    real(c_double), intent(in) :: x(*)
    type(c_ptr), value :: user
    type(filling), pointer :: given
    call c_f_pointer(user, given)
    value_for_c = given%value_at(x(:given%dimensions))
  end function

end module
