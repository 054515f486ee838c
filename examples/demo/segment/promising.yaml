# Those who have not paid, from where advertisements earn most.
condition: player.value.spend == 0 && player.value.startingTier >= 4
