# Delete this rule once the store has released 2.0.
fromVersion: "2.0"
belowVersion: "2.1"
clientConfig: store-review
