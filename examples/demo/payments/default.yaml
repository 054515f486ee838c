# The rates are examples. Revenue leaves out a currency that has none.
currency: USD
rates:
  - { currency: JPY, worth: 0.0067 }
  - { currency: XTR, worth: 0.013 }
