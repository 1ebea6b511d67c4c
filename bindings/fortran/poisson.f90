!> Poisson problems on the cell centres of a box, in one to three dimensions.
module roofbeam_poisson_solvers
  use, intrinsic :: iso_c_binding
  use roofbeam_arrays
  use roofbeam_calls
  use roofbeam_solvers
  implicit none
  private
  public :: roofbeam_poisson, roofbeam_fft, roofbeam_mg

  !> Each rank holds the cells `lo` to `hi` of the grid, counted from 1 along each axis. Either all ranks name
  !> their boxes, which must tile the grid, or none does and the solver chooses. An array has the shape of this
  !> rank's box, or is a vector of its values. If all ranks give the whole grid instead, all get the whole of u.
  type, abstract, extends(roofbeam_solver) :: roofbeam_poisson
  contains
    procedure :: shape => shape_of_grid
    procedure :: lo => lowest_cell
    procedure :: hi => highest_cell
    procedure :: cells
  end type

  !> Solves -Laplace(u) = f by FFT.
  type, extends(roofbeam_poisson) :: roofbeam_fft
  contains
    procedure :: create => create_fft
    procedure :: solve => solve_by_fft
    procedure, private :: assign_fft
    generic :: assignment(=) => assign_fft
  end type

  !> Solves -div(k grad u) = f by multigrid.
  type, extends(roofbeam_poisson) :: roofbeam_mg
  contains
    procedure :: create => create_multigrid
    procedure :: set_coefficient
    procedure :: solve => solve_by_multigrid
    procedure :: cycles
    procedure :: residual
    procedure, private :: assign_mg
    generic :: assignment(=) => assign_mg
  end type

  type, bind(c) :: c_box
    integer(c_int64_t) :: axes, shape(3)
    type(c_range) :: along(3)
    integer(c_int64_t) :: cells
  end type

  abstract interface
    function poisson_create_call(solver, comm, shape, axes, options, box, box_axes) result(status) bind(c)
      import
      type(c_ptr), intent(out) :: solver
      integer(c_int), intent(in), optional :: comm
      integer(c_int64_t), intent(in) :: shape(*)
      integer(c_int64_t), value :: axes, box_axes
      character(kind=c_char), intent(in) :: options(*)
      type(c_range), intent(in) :: box(*)
      integer(c_int) :: status
    end function

    function box_query(solver, box) result(status) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_box), intent(out) :: box
      integer(c_int) :: status
    end function
  end interface

  procedure(poisson_create_call), bind(c) :: roofbeam_fft_create_f, roofbeam_mg_create_f
  procedure(box_query), bind(c) :: roofbeam_fft_box, roofbeam_mg_box
  procedure(one_array_call), bind(c) :: roofbeam_mg_set_coefficient
  procedure(two_array_call), bind(c) :: roofbeam_fft_solve, roofbeam_mg_solve
  procedure(three_array_call), bind(c) :: roofbeam_mg_solve_from
  procedure(integer_query), bind(c) :: roofbeam_mg_cycles
  procedure(real_query), bind(c) :: roofbeam_fft_seconds, roofbeam_mg_seconds, roofbeam_mg_residual
  procedure(record_call), bind(c) :: roofbeam_fft_record, roofbeam_mg_record
  procedure(agree_call), bind(c) :: roofbeam_fft_agree, roofbeam_mg_agree
  procedure(destroy_call), bind(c) :: roofbeam_fft_destroy, roofbeam_mg_destroy

contains

  subroutine create_fft(self, shape, options, comm, lo, hi, status)
    class(roofbeam_fft), intent(inout) :: self
    integer, intent(in) :: shape(:)
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm, lo(:), hi(:)
    integer, intent(out), optional :: status
    call report(creation(self, roofbeam_fft_create_f, roofbeam_fft_record, roofbeam_fft_seconds, &
                         roofbeam_fft_agree, roofbeam_fft_destroy, shape, options, comm, lo, hi), status)
  end subroutine

  subroutine solve_by_fft(self, f, u, status)
    class(roofbeam_fft), intent(inout) :: self
    real(c_double), intent(in), target :: f(..)
    real(c_double), intent(inout), target :: u(..)
    integer, intent(out), optional :: status
    integer(c_int) :: outcome
    outcome = shapes_agree(self, f=f, u=u)
    if (outcome == roofbeam_ok) outcome = in_and_out(self, roofbeam_fft_solve, f, u)
    call report(outcome, status)
  end subroutine

  subroutine create_multigrid(self, shape, options, comm, lo, hi, status)
    class(roofbeam_mg), intent(inout) :: self
    integer, intent(in) :: shape(:)
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm, lo(:), hi(:)
    integer, intent(out), optional :: status
    call report(creation(self, roofbeam_mg_create_f, roofbeam_mg_record, roofbeam_mg_seconds, &
                         roofbeam_mg_agree, roofbeam_mg_destroy, shape, options, comm, lo, hi), status)
  end subroutine

  !> Copies k, which is positive. Until then, k is 1.
  subroutine set_coefficient(self, k, status)
    class(roofbeam_mg), intent(inout) :: self
    real(c_double), intent(in), target :: k(..)
    integer, intent(out), optional :: status
    integer(c_int) :: outcome
    outcome = shapes_agree(self, k=k)
    if (outcome == roofbeam_ok) &
      outcome = roofbeam_mg_set_coefficient(handle_of(self), input(k, room_of(self, 1)), length_of(k))
    call report(outcome, status)
  end subroutine

  !> The guess may be u itself.
  subroutine solve_by_multigrid(self, f, u, guess, status)
    class(roofbeam_mg), intent(inout) :: self
    real(c_double), intent(in), target :: f(..)
    real(c_double), intent(inout), target :: u(..)
    real(c_double), intent(in), target, optional :: guess(..)
    integer, intent(out), optional :: status
    integer(c_int) :: outcome
    outcome = shapes_agree(self, f=f, u=u, guess=guess)
    if (outcome == roofbeam_ok .and. present(guess)) then
      outcome = roofbeam_mg_solve_from(handle_of(self), input(f, room_of(self, 1)), length_of(f), &
                                       output(u, room_of(self, 2)), length_of(u), &
                                       input(guess, room_of(self, 3)), length_of(guess))
      if (outcome == roofbeam_ok) call hand_back(u, room_of(self, 2))
    else if (outcome == roofbeam_ok) then
      outcome = in_and_out(self, roofbeam_mg_solve, f, u)
    end if
    call report(outcome, status)
  end subroutine

  !> How many cycles the latest solve took.
  integer function cycles(self)
    class(roofbeam_mg), intent(in) :: self
    cycles = int(integer_from(self, roofbeam_mg_cycles))
  end function

  !> The 2-norm of the residual that it left, relative to that of f.
  real(c_double) function residual(self)
    class(roofbeam_mg), intent(in) :: self
    residual = real_from(self, roofbeam_mg_residual)
  end function

  function shape_of_grid(self) result(sides)
    class(roofbeam_poisson), intent(in) :: self
    integer, allocatable :: sides(:)
    type(c_box) :: box
    call roofbeam_check(ask_box(self, box))
    sides = int(box%shape(:box%axes))
  end function

  function lowest_cell(self) result(lo)
    class(roofbeam_poisson), intent(in) :: self
    integer, allocatable :: lo(:)
    type(c_box) :: box
    call roofbeam_check(ask_box(self, box))
    lo = int(box%along(:box%axes)%begin) + 1
  end function

  function highest_cell(self) result(hi)
    class(roofbeam_poisson), intent(in) :: self
    integer, allocatable :: hi(:)
    type(c_box) :: box
    call roofbeam_check(ask_box(self, box))
    hi = int(box%along(:box%axes)%end)
  end function

  !> The number of cells from `lo` to `hi`.
  integer(c_int64_t) function cells(self)
    class(roofbeam_poisson), intent(in) :: self
    type(c_box) :: box
    call roofbeam_check(ask_box(self, box))
    cells = box%cells
  end function

  integer(c_int) function ask_box(self, box) result(outcome)
    class(roofbeam_poisson), intent(in) :: self
    type(c_box), intent(out) :: box
    select type (self)
    class is (roofbeam_fft)
      outcome = roofbeam_fft_box(handle_of(self), box)
    class default
      outcome = roofbeam_mg_box(handle_of(self), box)
    end select
  end function

  integer(c_int) function creation(self, c_create, c_record, c_seconds, c_agree, c_destroy, sides, options, comm, &
                                   lo, hi) result(outcome)
    class(roofbeam_poisson), intent(inout) :: self
    procedure(poisson_create_call) :: c_create
    procedure(record_call) :: c_record
    procedure(real_query) :: c_seconds
    procedure(agree_call) :: c_agree
    procedure(destroy_call) :: c_destroy
    integer, intent(in) :: sides(:)
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm, lo(:), hi(:)
    character(:), allocatable :: text
    character(complaint_length) :: complaint
    type(c_range), allocatable :: box(:)
    type(c_ptr) :: handle
    integer :: axis

    allocate (box(0))
    complaint = ""
    if (present(lo) .or. present(hi)) complaint = "a box needs both lo and hi, with an entry for each axis"
    if (present(lo) .and. present(hi)) then
      if (size(lo) == size(sides) .and. size(hi) == size(sides)) then
        complaint = ""
        box = [(merge(c_range(lo(axis) - 1, hi(axis)), c_range(0, 0), lo(axis) <= hi(axis)), axis=1, size(lo))]
      end if
    end if
    call copy_to_c(options, text)
    outcome = c_create(handle, comm, int(sides, c_int64_t), size(sides, kind=c_int64_t), &
                       "array_order=fortran "//text, box, size(box, kind=c_int64_t))
    call adopt(self, handle, c_record, c_seconds, c_agree, c_destroy)
    if (outcome == roofbeam_ok) outcome = agreement(self, complaint)
    if (outcome /= roofbeam_ok) call self%destroy()
  end function

  !> C sees only the arrays' lengths, which a transposed array would pass.
  integer(c_int) function shapes_agree(self, f, u, guess, k) result(outcome)
    class(roofbeam_poisson), intent(in) :: self
    real(c_double), intent(in), optional :: f(..), u(..), guess(..), k(..)
    character(complaint_length) :: complaint
    type(c_box) :: box
    outcome = ask_box(self, box)
    if (outcome /= roofbeam_ok) return
    complaint = ""
    if (present(k)) call require_fit("k", shape(k, c_int64_t), box, complaint)
    if (present(guess)) call require_fit("the guess", shape(guess, c_int64_t), box, complaint)
    if (present(u)) call require_fit("u", shape(u, c_int64_t), box, complaint)
    if (present(f)) call require_fit("f", shape(f, c_int64_t), box, complaint)
    outcome = agreement(self, complaint)
  end function

  subroutine require_fit(name, sides, box, complaint)
    character(*), intent(in) :: name
    integer(c_int64_t), intent(in) :: sides(:)
    type(c_box), intent(in) :: box
    character(*), intent(inout) :: complaint
    character(*), parameter :: list = "(*(i0, :, ', '))"
    character(complaint_length) :: given, wanted
    integer(c_int64_t) :: own(box%axes)
    own = box%along(:box%axes)%end - box%along(:box%axes)%begin
    if (size(sides) == 1 .or. any(sides == 0)) return
    if (size(sides) == box%axes) then
      if (all(sides == own) .or. all(sides == box%shape(:box%axes))) return
    end if
    write (given, list) sides
    write (wanted, list) own
    complaint = name//" has the shape ("//trim(given)//") on a rank whose box has the shape ("//trim(wanted)//")"
  end subroutine

  impure elemental subroutine assign_fft(self, other)
    class(roofbeam_fft), intent(inout) :: self
    type(roofbeam_fft), intent(in) :: other
    call share(self, other)
  end subroutine

  impure elemental subroutine assign_mg(self, other)
    class(roofbeam_mg), intent(inout) :: self
    type(roofbeam_mg), intent(in) :: other
    call share(self, other)
  end subroutine

end module
