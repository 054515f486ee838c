# Sold through the gateway and for Stars at these prices, and in the stores under this name.
title: A pouch of gems
prices: { USD: 499, JPY: 700, XTR: 250 }
rewards: [{ resource: gems, amount: 500 }]
