refusedVersions: ["0.9.1"]
upgradeMessage: This version can lose progress. Please update.
