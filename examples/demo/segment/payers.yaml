# Anyone who has paid real money.
condition: player.value.spend > 0
