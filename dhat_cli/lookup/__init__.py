"""New rows against a finished result: from the shell, from Python and over HTTP."""
