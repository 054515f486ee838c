-- +goose Up

-- What the first activation said. Empty where it did not.
ALTER TABLE players
    ADD COLUMN country  text NOT NULL DEFAULT '',
    ADD COLUMN platform text NOT NULL DEFAULT '',
    ADD COLUMN build    text NOT NULL DEFAULT '';

-- Decides which letters differ only in case. The database's own locale may be C, which knows only ASCII.
-- +goose StatementBegin
DO $$
DECLARE
    definition text;
BEGIN
    FOREACH definition IN ARRAY ARRAY['locale = "C.UTF-8"', 'locale = "en_US.UTF-8"', 'provider = icu, locale = "und"'] LOOP
        BEGIN
            EXECUTE 'CREATE COLLATION letter_case (' || definition || ')';
            RETURN;
        EXCEPTION WHEN invalid_parameter_value OR feature_not_supported THEN
            NULL;
        END;
    END LOOP;
    CREATE COLLATION letter_case FROM "C";
END $$;
-- +goose StatementEnd

-- A device's hash covers its package, so a search by device id has to try each.
CREATE TABLE packages (
    position bigint GENERATED ALWAYS AS IDENTITY,
    name     text PRIMARY KEY
);

-- Who made a call in the five minutes from slot. A row holds many players, who may be in other
-- rows too; it lasts until its day, or at most the next, has been rolled up.
CREATE TABLE activity (
    slot    timestamptz NOT NULL,
    players uuid[] NOT NULL
);
ALTER TABLE activity ALTER COLUMN players SET STORAGE EXTERNAL; -- Ids do not compress.
CREATE INDEX activity_slot ON activity (slot);

-- A day keeps its bounds, so that a change of time zone neither drops nor doubles an hour.
CREATE TABLE stats_days (
    day         date PRIMARY KEY,
    starts_at   timestamptz NOT NULL,
    ends_at     timestamptz NOT NULL,
    active      bigint NOT NULL,
    new_players bigint NOT NULL
);

-- dN is how many of those who joined on day were active N days later; NULL until that day is over.
CREATE TABLE stats_retention (
    dimension text NOT NULL,
    day       date NOT NULL,
    value     text NOT NULL,
    players   bigint NOT NULL,
    d1        bigint,
    d7        bigint,
    d30       bigint,
    PRIMARY KEY (dimension, day, value)
);

CREATE TABLE stats_currency (
    day      date NOT NULL,
    resource text NOT NULL,
    cause    text NOT NULL,
    granted  numeric NOT NULL,
    spent    numeric NOT NULL,
    PRIMARY KEY (day, resource, cause)
);

CREATE TABLE stats_jobs (
    day       date NOT NULL,
    kind      text NOT NULL,
    done      bigint NOT NULL,
    retried   bigint NOT NULL,
    abandoned bigint NOT NULL,
    PRIMARY KEY (day, kind)
);
