! The simplest use of each solver, on one process. An error prints its message and ends the program.

module sampling
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use roofbeam
  implicit none
contains
  subroutine sample(grid)
    type(roofbeam_grid), intent(inout) :: grid
    call grid%fill(x_times_y)
  end subroutine

  pure real(dp) function x_times_y(x)
    real(dp), intent(in) :: x(:)
    x_times_y = x(1)*x(2)
  end function
end module

program simplest
  use, intrinsic :: iso_fortran_env, only: dp => real64
  use roofbeam
  use sampling, only: sample
  implicit none
  character(*), parameter :: line = "(a, ': ', f0.6)"

  ! -Laplace(u) = 1 on the unit square, with u = 0 at the walls.
  real(dp) :: f(33, 33) = 1, u(33, 33)
  real(dp) :: points(3, 2) = reshape([0, 0, 0, 2, 0, 0], [3, 2]), charges(2) = [1, 3], potential(2)
  real(dp) :: point(2, 1) = reshape([0.3_dp, 0.5_dp], [2, 1]), values(1)

  block
    type(roofbeam_fft) :: solver
    call solver%create(shape(f), "bc=dirichlet")
    call solver%solve(f, u)
    print line, "u at the centre, by FFT", u(17, 17)
  end block

  block
    type(roofbeam_mg) :: solver
    call solver%create(shape(f), "bc=dirichlet tolerance=1e-8")
    call solver%solve(f, u)
    print line, "u at the centre, by multigrid", u(17, 17)
  end block

  block
    type(roofbeam_fmm) :: solver
    call solver%create("tolerance=1e-6")
    call solver%set_points(points)
    call solver%solve(charges, potential)
    print line, "The potential at the first charge", potential(1)
  end block

  block
    type(roofbeam_combi) :: solver
    call solver%create("lmin=2,2 lmax=6,6", sample)
    call solver%solve()
    call solver%evaluate(point, values)
    print line, "x y at (0.3, 0.5), from a sparse grid", values(1)
  end block

  block
    type(roofbeam_ci) :: solver
    type(roofbeam_level), allocatable :: levels(:)
    call solver%create("space=sd protons=2 neutrons=2")
    call solver%solve(levels)
    print line, "The ground state of neon-20, in MeV", levels(1)%energy
  end block
end program
