# A subscription in the stores, with gems for each period.
type: subscription
title: Guild club
rewards: [{ resource: gems, amount: 300 }]
