!> The nuclear shell model.
module roofbeam_shell_model
  use, intrinsic :: iso_c_binding
  use roofbeam_arrays
  use roofbeam_calls
  use roofbeam_solvers
  implicit none
  private
  public :: roofbeam_ci, roofbeam_level, roofbeam_nucleon

  !> Finds the lowest levels of a nucleus. Each parity has a basis of its own, of which each rank holds the states
  !> `lo` to `hi`. A `parity` is +1 or -1, and may be left out. Levels, states and orbits count from 1.
  type, extends(roofbeam_solver) :: roofbeam_ci
  contains
    procedure :: create
    procedure :: solve
    procedure :: vector
    procedure :: apply
    procedure :: dimension => number_of_states
    procedure :: lo => lowest_state
    procedure :: hi => highest_state
    procedure :: orbits
    procedure :: occupied
    procedure, private :: assign_ci
    generic :: assignment(=) => assign_ci
  end type

  type :: roofbeam_level
    real(c_double) :: energy  !< In MeV.
    real(c_double) :: j
    real(c_double) :: t  !< The isospin, or NaN if the nucleons are holes.
    integer :: parity
    real(c_double) :: residual
    real(c_double) :: centre_of_mass_quanta  !< NaN unless the space lets the centre of mass move.
    real(c_double) :: lawson_energy  !< With `energy`, it makes the eigenvalue under `apply`.
    real(c_double), allocatable :: occupations(:)  !< Of each of the solver's orbits.
  end type

  type, bind(c) :: roofbeam_nucleon
    integer(c_int) :: orbit, twice_m
  end type

  type, bind(c) :: c_level
    real(c_double) :: energy, j, t, residual, centre_of_mass_quanta, lawson_energy
    type(c_ptr) :: occupations
    integer(c_int64_t) :: orbits
    integer(c_int) :: parity
  end type

  abstract interface
    function list_call(solver, list, count) result(status) bind(c)
      import
      type(c_ptr), value :: solver
      type(c_ptr), intent(out) :: list
      integer(c_int64_t), intent(out) :: count
      integer(c_int) :: status
    end function
  end interface

  interface
    integer(c_int) function roofbeam_ci_vector(solver, level, vector, length) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: level
      type(c_ptr), intent(out) :: vector
      integer(c_int64_t), intent(out) :: length
    end function

    integer(c_int) function roofbeam_ci_apply(solver, x, x_length, y, y_length, parity) bind(c)
      import
      type(c_ptr), value :: solver, x, y
      integer(c_int64_t), value :: x_length, y_length
      integer(c_int), value :: parity
    end function

    integer(c_int) function roofbeam_ci_dimension(solver, parity, states) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: parity
      integer(c_int64_t), intent(out) :: states
    end function

    integer(c_int) function roofbeam_ci_own_states(solver, parity, states) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int), value :: parity
      type(c_range), intent(out) :: states
    end function

    integer(c_int) function roofbeam_ci_occupied(solver, state, parity, nucleons, count) bind(c)
      import
      type(c_ptr), value :: solver
      integer(c_int64_t), value :: state
      integer(c_int), value :: parity
      type(c_ptr), intent(out) :: nucleons
      integer(c_int64_t), intent(out) :: count
    end function
  end interface

  procedure(create_call), bind(c) :: roofbeam_ci_create_f
  procedure(list_call), bind(c) :: roofbeam_ci_solve, roofbeam_ci_orbits
  procedure(real_query), bind(c) :: roofbeam_ci_seconds
  procedure(record_call), bind(c) :: roofbeam_ci_record
  procedure(agree_call), bind(c) :: roofbeam_ci_agree
  procedure(destroy_call), bind(c) :: roofbeam_ci_destroy

contains

  subroutine create(self, options, comm, status)
    class(roofbeam_ci), intent(inout) :: self
    character(*), intent(in) :: options
    integer, intent(in), optional :: comm
    integer, intent(out), optional :: status
    type(c_ptr) :: handle
    call report(roofbeam_ci_create_f(handle, comm, trim(options)//c_null_char), status)
    call adopt(self, handle, roofbeam_ci_record, roofbeam_ci_seconds, roofbeam_ci_agree, roofbeam_ci_destroy)
  end subroutine

  !> The lowest levels, in order of energy. After an error there are none.
  subroutine solve(self, levels, status)
    class(roofbeam_ci), intent(inout) :: self
    type(roofbeam_level), allocatable, intent(out) :: levels(:)
    integer, intent(out), optional :: status
    type(c_level), pointer :: found(:)
    type(c_ptr) :: list
    integer(c_int64_t) :: count, i
    integer(c_int) :: outcome
    outcome = roofbeam_ci_solve(handle_of(self), list, count)
    call report(outcome, status)
    if (outcome /= roofbeam_ok) count = 0
    allocate (levels(count))
    if (count > 0) call c_f_pointer(list, found, [count])
    do i = 1, count
      associate (level => found(i))
        levels(i) = roofbeam_level(level%energy, level%j, level%t, level%parity, level%residual, &
                                   level%centre_of_mass_quanta, level%lawson_energy)
        call copy_values(level%occupations, level%orbits, levels(i)%occupations)
      end associate
    end do
  end subroutine

  !> This rank's part of the unit vector of one of those levels, in the basis of its parity.
  function vector(self, level, status)
    class(roofbeam_ci), intent(in) :: self
    integer, intent(in) :: level
    integer, intent(out), optional :: status
    real(c_double), allocatable :: vector(:)
    type(c_ptr) :: values
    integer(c_int64_t) :: length
    integer(c_int) :: outcome
    outcome = roofbeam_ci_vector(handle_of(self), level - 1_c_int64_t, values, length)
    call report(outcome, status)
    if (outcome /= roofbeam_ok) length = 0
    call copy_values(values, length, vector)
  end function

  !> Sets y = H x, for this rank's parts of both.
  subroutine apply(self, x, y, parity, status)
    class(roofbeam_ci), intent(inout) :: self
    real(c_double), intent(in), target :: x(:)
    real(c_double), intent(inout), target :: y(:)
    integer, intent(in), optional :: parity
    integer, intent(out), optional :: status
    integer(c_int) :: outcome
    outcome = agreement(self, "")
    if (outcome == roofbeam_ok) &
      outcome = roofbeam_ci_apply(handle_of(self), input(x, room_of(self, 1)), length_of(x), &
                                  output(y, room_of(self, 2)), length_of(y), parity_for_c(parity))
    if (outcome == roofbeam_ok) call hand_back(y, room_of(self, 2))
    call report(outcome, status)
  end subroutine

  integer(c_int64_t) function number_of_states(self, parity) result(states)
    class(roofbeam_ci), intent(in) :: self
    integer, intent(in), optional :: parity
    call roofbeam_check(roofbeam_ci_dimension(handle_of(self), parity_for_c(parity), states))
  end function

  integer(c_int64_t) function lowest_state(self, parity)
    class(roofbeam_ci), intent(in) :: self
    integer, intent(in), optional :: parity
    type(c_range) :: own
    call roofbeam_check(roofbeam_ci_own_states(handle_of(self), parity_for_c(parity), own))
    lowest_state = own%begin + 1
  end function

  integer(c_int64_t) function highest_state(self, parity)
    class(roofbeam_ci), intent(in) :: self
    integer, intent(in), optional :: parity
    type(c_range) :: own
    call roofbeam_check(roofbeam_ci_own_states(handle_of(self), parity_for_c(parity), own))
    highest_state = own%end
  end function

  !> Names such as "proton 0d5/2", the protons' first.
  function orbits(self) result(names)
    class(roofbeam_ci), intent(in) :: self
    character(32), allocatable :: names(:)
    character(:), allocatable :: name
    type(c_ptr), pointer :: found(:)
    type(c_ptr) :: list
    integer(c_int64_t) :: count, i
    call roofbeam_check(roofbeam_ci_orbits(handle_of(self), list, count))
    allocate (names(count))
    if (count > 0) call c_f_pointer(list, found, [count])
    do i = 1, count
      call copy_from_c(found(i), name)
      names(i) = name
    end do
  end function

  !> The determinant that a state of the basis stands for: its creation operators, from left to right.
  function occupied(self, state, parity) result(nucleons)
    class(roofbeam_ci), intent(in) :: self
    integer(c_int64_t), intent(in) :: state
    integer, intent(in), optional :: parity
    type(roofbeam_nucleon), allocatable :: nucleons(:)
    type(roofbeam_nucleon), pointer :: found(:)
    type(c_ptr) :: list
    integer(c_int64_t) :: count
    call roofbeam_check(roofbeam_ci_occupied(handle_of(self), state - 1, parity_for_c(parity), list, count))
    allocate (nucleons(count))
    if (count == 0) return
    call c_f_pointer(list, found, [count])
    nucleons(:) = found
    nucleons%orbit = nucleons%orbit + 1
  end function

  integer(c_int) function parity_for_c(parity)
    integer, intent(in), optional :: parity
    parity_for_c = 0
    if (present(parity)) parity_for_c = parity
  end function

  impure elemental subroutine assign_ci(self, other)
    class(roofbeam_ci), intent(inout) :: self
    type(roofbeam_ci), intent(in) :: other
    call share(self, other)
  end subroutine

end module
