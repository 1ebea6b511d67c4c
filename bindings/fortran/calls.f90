!> What passes between Fortran and C: statuses, text and arrays.
module roofbeam_calls
  use, intrinsic :: iso_c_binding
  implicit none

  integer, parameter :: roofbeam_ok = 0
  integer, parameter :: roofbeam_run_error = 1     !< A solve failed, did not converge or missed its tolerance.
  integer, parameter :: roofbeam_input_error = 2   !< An option, an argument or a file is at fault.
  integer, parameter :: roofbeam_system_error = 3  !< MPI or the system failed, perhaps on this rank alone.

  type, bind(c) :: c_range
    integer(c_int64_t) :: begin, end
  end type

  abstract interface
    function create_call(solver, comm, options) result(status) bind(c)
      import
      type(c_ptr), intent(out) :: solver
      integer(c_int), intent(in), optional :: comm
      character(kind=c_char), intent(in) :: options(*)
      integer(c_int) :: status
    end function

    function integer_query(solver, answer) result(status) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), intent(out) :: answer
      integer(c_int) :: status
    end function

    function real_query(solver, answer) result(status) bind(c)
      import
      type(c_ptr), value :: solver
      real(c_double), intent(out) :: answer
      integer(c_int) :: status
    end function

    function one_array_call(solver, array, length) result(status) bind(c)
      import
      type(c_ptr), value :: solver, array
      integer(c_int64_t), value :: length
      integer(c_int) :: status
    end function

    function two_array_call(solver, first, first_length, second, second_length) result(status) bind(c)
      import
      type(c_ptr), value :: solver, first, second
      integer(c_int64_t), value :: first_length, second_length
      integer(c_int) :: status
    end function

    function three_array_call(solver, first, first_length, second, second_length, third, third_length) &
        result(status) bind(c)
      import
      type(c_ptr), value :: solver, first, second, third
      integer(c_int64_t), value :: first_length, second_length, third_length
      integer(c_int) :: status
    end function
  end interface

  interface
    type(c_ptr) function c_last_error() bind(c, name="roofbeam_last_error")
      import
    end function

    type(c_ptr) function c_version() bind(c, name="roofbeam_version")
      import
    end function

    subroutine roofbeam_check(status) bind(c)
      import
      integer(c_int), value :: status
    end subroutine

    integer(c_size_t) function c_length(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

contains

  !> The message of this thread's latest error.
  function roofbeam_last_error() result(message)
    character(:), allocatable :: message
    call copy_from_c(c_last_error(), message)
  end function

  function roofbeam_version() result(version)
    character(:), allocatable :: version
    call copy_from_c(c_version(), version)
  end function

  !> Hands a call's status to a caller who asked for it. Otherwise an error ends the job.
  subroutine report(outcome, status)
    integer(c_int), intent(in) :: outcome
    integer, intent(out), optional :: status
    if (present(status)) then
      status = outcome
    else
      call roofbeam_check(outcome)
    end if
  end subroutine

  ! These two are no functions, since gfortran keeps the length of such a result where threads would share it.

  subroutine copy_from_c(address, text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable, intent(out) :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_length(address)])
    allocate (character(size(letters)) :: text)
    if (size(letters) > 0) text = transfer(letters, text)
  end subroutine

  subroutine copy_to_c(text, in_c)
    character(*), intent(in), optional :: text
    character(:), allocatable, intent(out) :: in_c
    in_c = c_null_char
    if (present(text)) in_c = trim(text)//c_null_char
  end subroutine

  subroutine copy_values(address, length, values)
    type(c_ptr), intent(in) :: address
    integer(c_int64_t), intent(in) :: length
    real(c_double), allocatable, intent(out) :: values(:)
    real(c_double), pointer :: in_c(:)
    allocate (values(length))
    if (length == 0) return
    call c_f_pointer(address, in_c, [length])
    values(:) = in_c
  end subroutine

end module
