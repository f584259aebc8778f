"""Plan blocks of subsets, run them on threads, and reduce what comes back."""
