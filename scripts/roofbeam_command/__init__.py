"""Launches the mini-apps, and reports on their records. All formulas live in the C++ models."""
