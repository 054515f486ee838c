-- The columns of River's table that our queries use. Only sqlc reads this file: River's own
-- migrator creates the table, and `sqlc vet` checks the queries against the real one.
CREATE TYPE river_job_state AS ENUM ('available', 'cancelled', 'discarded', 'retryable', 'running', 'scheduled');

CREATE TABLE river_job (
    id           bigint NOT NULL,
    kind         text NOT NULL,
    queue        text NOT NULL,
    args         jsonb NOT NULL,
    state        river_job_state NOT NULL,
    attempt      smallint NOT NULL,
    max_attempts smallint NOT NULL,
    scheduled_at timestamptz NOT NULL,
    finalized_at timestamptz,
    metadata     jsonb NOT NULL,
    unique_key   bytea
);
