!> The fast multipole method.
module roofbeam_multipoles
  use, intrinsic :: iso_c_binding
  use roofbeam_arrays
  use roofbeam_calls
  use roofbeam_solvers
  implicit none
  private
  public :: roofbeam_fmm

  !> Sums phi(y) = sum of q / |y - x|, and its gradient, to a tolerance. Each rank gives any part of the points,
  !> and gets the results for its own targets. Points and gradients have the shape (3, n).
  type, extends(roofbeam_solver) :: roofbeam_fmm
  contains
    procedure :: create
    procedure :: set_points
    procedure :: solve
    procedure :: sources => number_of_sources
    procedure :: targets => number_of_targets
    procedure :: check_seconds
    procedure, private :: assign_fmm
    generic :: assignment(=) => assign_fmm
  end type

  procedure(create_call), bind(c) :: roofbeam_fmm_create_f
  procedure(one_array_call), bind(c) :: roofbeam_fmm_set_points
  procedure(two_array_call), bind(c) :: roofbeam_fmm_set_sources_and_targets
  procedure(three_array_call), bind(c) :: roofbeam_fmm_solve
  procedure(integer_query), bind(c) :: roofbeam_fmm_sources, roofbeam_fmm_targets
  procedure(real_query), bind(c) :: roofbeam_fmm_seconds, roofbeam_fmm_check_seconds
  procedure(record_call), bind(c) :: roofbeam_fmm_record
  procedure(agree_call), bind(c) :: roofbeam_fmm_agree
  procedure(destroy_call), bind(c) :: roofbeam_fmm_destroy

contains

  subroutine create(self, options, comm, status)
    class(roofbeam_fmm), intent(inout) :: self
    character(*), intent(in), optional :: options
    integer, intent(in), optional :: comm
    integer, intent(out), optional :: status
    character(:), allocatable :: text
    type(c_ptr) :: handle
    call copy_to_c(options, text)
    call report(roofbeam_fmm_create_f(handle, comm, text), status)
    call adopt(self, handle, roofbeam_fmm_record, roofbeam_fmm_seconds, roofbeam_fmm_agree, roofbeam_fmm_destroy)
  end subroutine

  !> Copies the points. Without `targets`, they are the targets too.
  subroutine set_points(self, points, targets, status)
    class(roofbeam_fmm), intent(inout) :: self
    real(c_double), intent(in), target :: points(:, :)
    real(c_double), intent(in), target, optional :: targets(:, :)
    integer, intent(out), optional :: status
    character(complaint_length) :: complaint
    integer(c_int) :: outcome
    complaint = ""
    call require_rows("targets", targets, 3, complaint)
    call require_rows("points", points, 3, complaint)
    outcome = agreement(self, complaint)
    if (outcome == roofbeam_ok .and. present(targets)) then
      outcome = roofbeam_fmm_set_sources_and_targets(handle_of(self), &
                                                     input(points, room_of(self, 1)), length_of(points), &
                                                     input(targets, room_of(self, 2)), length_of(targets))
    else if (outcome == roofbeam_ok) then
      outcome = roofbeam_fmm_set_points(handle_of(self), input(points, room_of(self, 1)), length_of(points))
    end if
    call report(outcome, status)
  end subroutine

  subroutine solve(self, charges, potential, gradient, status)
    class(roofbeam_fmm), intent(inout) :: self
    real(c_double), intent(in), target :: charges(:)
    real(c_double), intent(inout), target, optional :: potential(:), gradient(:, :)
    integer, intent(out), optional :: status
    character(complaint_length) :: complaint
    integer(c_int) :: outcome
    complaint = ""
    call require_rows("gradient", gradient, 3, complaint)
    outcome = agreement(self, complaint)
    if (outcome == roofbeam_ok) &
      outcome = roofbeam_fmm_solve(handle_of(self), input(charges, room_of(self, 1)), length_of(charges), &
                                   output(potential, room_of(self, 2)), length_of(potential), &
                                   output(gradient, room_of(self, 3)), length_of(gradient))
    if (outcome == roofbeam_ok) then
      call hand_back(potential, room_of(self, 2))
      call hand_back(gradient, room_of(self, 3))
    end if
    call report(outcome, status)
  end subroutine

  integer(c_int64_t) function number_of_sources(self)
    class(roofbeam_fmm), intent(in) :: self
    number_of_sources = integer_from(self, roofbeam_fmm_sources)
  end function

  integer(c_int64_t) function number_of_targets(self)
    class(roofbeam_fmm), intent(in) :: self
    number_of_targets = integer_from(self, roofbeam_fmm_targets)
  end function

  !> How long the latest solve spent on its check, which is no part of `seconds`.
  real(c_double) function check_seconds(self)
    class(roofbeam_fmm), intent(in) :: self
    check_seconds = real_from(self, roofbeam_fmm_check_seconds)
  end function

  impure elemental subroutine assign_fmm(self, other)
    class(roofbeam_fmm), intent(inout) :: self
    type(roofbeam_fmm), intent(in) :: other
    call share(self, other)
  end subroutine

end module
