# The first hundred players share 10,000 gems.
type: red-envelope
title: New Year envelope
startsAt: 2027-01-01T00:00:00Z
endsAt: 2037-01-01T00:00:00Z
redEnvelope: { resource: gems, total: 10000, packets: 100 }
