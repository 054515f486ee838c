-- The columns of River's table that our queries use. Only sqlc reads this file: River's own
-- migrator creates the table, and `sqlc vet` checks the queries against the real one.
CREATE TYPE river_job_state AS ENUM ('available', 'scheduled');

CREATE TABLE river_job (
    state        river_job_state NOT NULL,
    scheduled_at timestamptz NOT NULL
);
