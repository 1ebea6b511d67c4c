# These link the shared library, as users do.

# Engine

# FFT

# Multigrid

# FMM

# Combination

# Shell model
