"""What every layer needs: errors, typed input, text, files and progress."""
