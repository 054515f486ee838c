# Holding one unlocks the paid track of the quest weekly-visits.
held: server
