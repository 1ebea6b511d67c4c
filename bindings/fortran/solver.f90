!> What the five solvers share: their lifetime, their record, and checks that all ranks make together.
module roofbeam_solvers
  use, intrinsic :: iso_c_binding
  use roofbeam_arrays
  use roofbeam_calls
  implicit none
  private
  public :: roofbeam_solver, record_call, agree_call, destroy_call, complaint_length
  public :: share, adopt, handle_of, room_of, in_and_out, agreement, integer_from, real_from, require_rows

  integer, parameter :: complaint_length = 400

  abstract interface
    function record_call(solver, json) result(status) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: json
      integer(c_int) :: status
    end function

    function agree_call(solver, complaint) result(status) bind(c)
      import
      type(c_ptr), value :: solver
      character(kind=c_char), intent(in) :: complaint(*)
      integer(c_int) :: status
    end function

    subroutine destroy_call(solver) bind(c)
      import
      type(c_ptr), value :: solver
    end subroutine
  end interface

  interface
    subroutine roofbeam_ticket_issue(ticket, solver) bind(c)
      import
      integer(c_int64_t), intent(out) :: ticket
      type(c_ptr), value :: solver
    end subroutine

    type(c_ptr) function roofbeam_ticket_solver(ticket) bind(c)
      import
      integer(c_int64_t), value :: ticket
    end function

    type(c_ptr) function roofbeam_ticket_cancel(ticket) bind(c)
      import
      integer(c_int64_t), intent(in) :: ticket
    end function
  end interface

  ! Any solver's calls will do to refuse one that does not exist.
  procedure(record_call), bind(c) :: roofbeam_fft_record
  procedure(real_query), bind(c) :: roofbeam_fft_seconds
  procedure(agree_call), bind(c) :: roofbeam_fft_agree

  type :: c_solver
    type(c_ptr) :: handle = c_null_ptr
    procedure(record_call), pointer, nopass :: record => null()
    procedure(real_query), pointer, nopass :: seconds => null()
    procedure(agree_call), pointer, nopass :: agree => null()
    procedure(destroy_call), pointer, nopass :: destroy => null()
    class(*), pointer :: callbacks => null()
    type(room), pointer :: rooms(:) => null()  ! One for each array of a call.
    integer :: holders = 0
  end type

  type :: holding
    integer(c_int64_t) :: ticket = 0  ! See tickets.cpp.
  contains
    final :: let_go
  end type

  !> After `b = a`, both are the same solver. It ends with `destroy`, or with the last variable that holds it.
  !> A copy that is made without assignment, as by `source=`, works for as long as its original holds it.
  type, abstract :: roofbeam_solver
    private
    type(holding) :: held
  contains
    procedure :: record
    procedure :: seconds
    procedure :: agree
    procedure :: destroy
  end type

contains

  !> The record of the latest solves, as JSON.
  function record(self, status) result(json)
    class(roofbeam_solver), intent(in) :: self
    integer, intent(out), optional :: status
    character(:), allocatable :: json
    type(c_solver) :: solver
    type(c_ptr) :: text
    integer(c_int) :: outcome
    solver = c_solver_of(self)
    outcome = solver%record(solver%handle, text)
    json = ""
    if (outcome == roofbeam_ok) call copy_from_c(text, json)
    call report(outcome, status)
  end function

  !> How long the latest solve took on this rank.
  real(c_double) function seconds(self)
    class(roofbeam_solver), intent(in) :: self
    type(c_solver) :: solver
    solver = c_solver_of(self)
    seconds = real_from(self, solver%seconds)
  end function

  !> An input error on every rank if any has a complaint that is not blank.
  subroutine agree(self, complaint, status)
    class(roofbeam_solver), intent(in) :: self
    character(*), intent(in) :: complaint
    integer, intent(out), optional :: status
    call report(agreement(self, complaint), status)
  end subroutine

  !> Ends the solver for all variables that hold it. It does no harm if there is none.
  subroutine destroy(self)
    class(roofbeam_solver), intent(inout) :: self
    type(c_solver), pointer :: solver
    solver => held_by(self%held)
    if (associated(solver)) call end_solver(solver)
    call let_go(self%held)
  end subroutine

  function held_by(self) result(solver)
    type(holding), intent(in) :: self
    type(c_solver), pointer :: solver
    type(c_ptr) :: address
    solver => null()
    address = roofbeam_ticket_solver(self%ticket)
    if (c_associated(address)) call c_f_pointer(address, solver)
  end function

  subroutine hold(self, solver)
    type(holding), intent(inout) :: self
    type(c_solver), pointer, intent(in) :: solver
    if (associated(solver)) solver%holders = solver%holders + 1  ! First, since self may be its only holder.
    call let_go(self)
    self%ticket = 0
    if (associated(solver)) call roofbeam_ticket_issue(self%ticket, c_loc(solver))
  end subroutine

  impure elemental subroutine let_go(self)
    type(holding), intent(inout) :: self
    type(c_solver), pointer :: solver
    type(c_ptr) :: address
    address = roofbeam_ticket_cancel(self%ticket)
    if (.not. c_associated(address)) return
    call c_f_pointer(address, solver)
    solver%holders = solver%holders - 1
    if (solver%holders > 0) return
    call end_solver(solver)
    deallocate (solver)
  end subroutine

  subroutine end_solver(solver)
    type(c_solver), intent(inout) :: solver
    call solver%destroy(solver%handle)
    solver%handle = c_null_ptr
    if (associated(solver%rooms)) then
      call clear(solver%rooms)
      deallocate (solver%rooms)
    end if
    if (associated(solver%callbacks)) deallocate (solver%callbacks)
  end subroutine

  type(c_solver) function c_solver_of(self) result(solver)
    class(roofbeam_solver), intent(in) :: self
    type(c_solver), pointer :: held
    held => held_by(self%held)
    if (associated(held)) then
      solver = held
    else
      solver%record => roofbeam_fft_record
      solver%seconds => roofbeam_fft_seconds
      solver%agree => roofbeam_fft_agree
    end if
  end function

  ! ---- For the modules of the five solvers

  !> Each solver binds this as its own assignment, since gfortran overlooks an inherited one in a component.
  subroutine share(self, other)
    class(roofbeam_solver), intent(inout) :: self
    class(roofbeam_solver), intent(in) :: other
    call hold(self%held, held_by(other%held))
  end subroutine

  !> Takes over what a `create_f` made, which is null if it failed, and what its callbacks need.
  subroutine adopt(self, handle, c_record, c_seconds, c_agree, c_destroy, callbacks)
    class(roofbeam_solver), intent(inout) :: self
    type(c_ptr), intent(in) :: handle
    procedure(record_call) :: c_record
    procedure(real_query) :: c_seconds
    procedure(agree_call) :: c_agree
    procedure(destroy_call) :: c_destroy
    class(*), pointer, intent(in), optional :: callbacks
    type(c_solver), pointer :: solver
    allocate (solver)
    allocate (solver%rooms(3))
    solver%handle = handle
    solver%record => c_record
    solver%seconds => c_seconds
    solver%agree => c_agree
    solver%destroy => c_destroy
    if (present(callbacks)) solver%callbacks => callbacks
    call hold(self%held, solver)
  end subroutine

  type(c_ptr) function handle_of(self)
    class(roofbeam_solver), intent(in) :: self
    type(c_solver) :: solver
    solver = c_solver_of(self)
    handle_of = solver%handle
  end function

  ! The next two need a solver that exists, as one does after an `agreement`.

  function room_of(self, place) result(spare)
    class(roofbeam_solver), intent(in) :: self
    integer, intent(in) :: place
    type(room), pointer :: spare
    type(c_solver), pointer :: solver
    solver => held_by(self%held)
    spare => solver%rooms(place)
  end function

  integer(c_int) function in_and_out(self, c_call, given, found) result(outcome)
    class(roofbeam_solver), intent(in) :: self
    procedure(two_array_call) :: c_call
    real(c_double), intent(in), target :: given(..)
    real(c_double), intent(inout), target :: found(..)
    outcome = c_call(handle_of(self), input(given, room_of(self, 1)), length_of(given), &
                     output(found, room_of(self, 2)), length_of(found))
    if (outcome == roofbeam_ok) call hand_back(found, room_of(self, 2))
  end function

  integer(c_int) function agreement(self, complaint)
    class(roofbeam_solver), intent(in) :: self
    character(*), intent(in) :: complaint
    type(c_solver) :: solver
    solver = c_solver_of(self)
    agreement = solver%agree(solver%handle, trim(complaint)//c_null_char)
  end function

  integer(c_int64_t) function integer_from(self, query) result(answer)
    class(roofbeam_solver), intent(in) :: self
    procedure(integer_query) :: query
    call roofbeam_check(query(handle_of(self), answer))
  end function

  real(c_double) function real_from(self, query) result(answer)
    class(roofbeam_solver), intent(in) :: self
    procedure(real_query) :: query
    call roofbeam_check(query(handle_of(self), answer))
  end function

  !> Complains unless each column has as many values as a point has coordinates.
  subroutine require_rows(name, array, rows, complaint)
    character(*), intent(in) :: name
    real(c_double), intent(in), optional :: array(:, :)
    integer, intent(in) :: rows
    character(*), intent(inout) :: complaint
    if (.not. present(array)) return
    if (size(array, 1) == rows .or. size(array) == 0) return
    write (complaint, "(a, ' must have the shape (', i0, ', n), and has (', i0, ', ', i0, ')')") &
      name, rows, shape(array)
  end subroutine

end module
