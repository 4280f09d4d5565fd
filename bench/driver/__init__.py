"""What every case shares: finding programs, running them, comparing and reporting."""
