# The everyday currency.
held: server
