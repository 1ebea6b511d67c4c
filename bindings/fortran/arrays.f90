!> Hands the caller's arrays to C, which needs them contiguous. Those that are not pass through a room that is
!> kept from call to call. The attribute `contiguous` would allocate each time, and gfortran 12 ignores it for
!> the name of a section in an `associate`.
module roofbeam_arrays
  use, intrinsic :: iso_c_binding
  implicit none
  private
  public :: room, input, output, hand_back, clear, length_of

  type :: room
    real(c_double), allocatable :: values(:)
  end type

contains

  !> An array that is absent is empty.
  integer(c_int64_t) function length_of(array)
    real(c_double), intent(in), optional :: array(..)
    length_of = 0
    if (present(array)) length_of = size(array, kind=c_int64_t)
  end function

  !> Where C finds the array's values.
  type(c_ptr) function input(array, spare)
    real(c_double), intent(in), target :: array(..)
    type(room), intent(inout), target :: spare
    input = output(array, spare)
    if (needs_room(array)) call gather(array, spare%values)
  end function

  !> Where C is to put them. `hand_back` then brings them to the array.
  type(c_ptr) function output(array, spare)
    real(c_double), intent(in), optional, target :: array(..)
    type(room), intent(inout), target :: spare
    output = c_null_ptr
    if (needs_room(array)) then
      if (allocated(spare%values)) then
        if (length_of(spare%values) < length_of(array)) call clear(spare)
      end if
      if (.not. allocated(spare%values)) allocate (spare%values(length_of(array)))
      output = c_loc(spare%values)
    else if (length_of(array) > 0) then
      output = c_loc(array)
    end if
  end function

  subroutine hand_back(array, spare)
    real(c_double), intent(inout), optional :: array(..)
    type(room), intent(in) :: spare
    if (needs_room(array)) call scatter(spare%values, array)
  end subroutine

  elemental subroutine clear(spare)
    type(room), intent(inout) :: spare
    if (allocated(spare%values)) deallocate (spare%values)
  end subroutine

  logical function needs_room(array)
    real(c_double), intent(in), optional :: array(..)
    needs_room = length_of(array) > 0
    if (needs_room) needs_room = .not. is_contiguous(array)
  end function

  subroutine gather(array, values)
    real(c_double), intent(in) :: array(..)
    real(c_double), intent(out) :: values(*)
    select rank (array)
    rank (1)
      values(:length_of(array)) = array
    rank (2)
      call gather_plane(array, values)
    rank (3)
      call gather_box(array, values)
    end select
  end subroutine

  subroutine gather_plane(array, values)
    real(c_double), intent(in) :: array(:, :)
    real(c_double), intent(out) :: values(size(array, 1), size(array, 2))
    values = array
  end subroutine

  subroutine gather_box(array, values)
    real(c_double), intent(in) :: array(:, :, :)
    real(c_double), intent(out) :: values(size(array, 1), size(array, 2), size(array, 3))
    values = array
  end subroutine

  subroutine scatter(values, array)
    real(c_double), intent(in) :: values(*)
    real(c_double), intent(inout) :: array(..)
    select rank (array)
    rank (1)
      array = values(:length_of(array))
    rank (2)
      call scatter_plane(values, array)
    rank (3)
      call scatter_box(values, array)
    end select
  end subroutine

  subroutine scatter_plane(values, array)
    real(c_double), intent(out) :: array(:, :)
    real(c_double), intent(in) :: values(size(array, 1), size(array, 2))
    array = values
  end subroutine

  subroutine scatter_box(values, array)
    real(c_double), intent(out) :: array(:, :, :)
    real(c_double), intent(in) :: values(size(array, 1), size(array, 2), size(array, 3))
    array = values
  end subroutine

end module
