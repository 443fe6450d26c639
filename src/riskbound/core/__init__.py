"""What every user-level function shares: errors, argument checks, results and progress."""
