-- +goose Up

-- The labels of those who have paid, or whom an operator has flagged. Money is in the reporting currency.
CREATE TABLE player_values (
    player_id      uuid PRIMARY KEY REFERENCES players,
    revision       bigint NOT NULL DEFAULT 0, -- Keeps a pass over everyone from undoing a purchase that it has not seen.
    active_at      timestamptz NOT NULL,
    fell_at        timestamptz, -- Since when the window's purchases have been below the peak.
    spend          bigint NOT NULL DEFAULT 0,
    recent_spend   bigint NOT NULL DEFAULT 0,
    highest        bigint NOT NULL DEFAULT 0,
    purchases      bigint NOT NULL DEFAULT 0,
    rfm_level      integer NOT NULL DEFAULT 1,
    rfm_peak       integer NOT NULL DEFAULT 1,
    purchase_level integer NOT NULL DEFAULT 0,
    flag           integer, -- An operator's purchase level.
    high_spender   boolean, -- False once an operator has taken them off the list.
    listed_by_staff boolean NOT NULL DEFAULT false,
    in_debt        boolean NOT NULL DEFAULT false
) WITH (fillfactor = 80);
CREATE INDEX player_values_high ON player_values (player_id) WHERE high_spender;

-- A row asks for a pass over everyone, since the rules or the rates have changed.
CREATE TABLE relabelling (id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY);

-- +goose StatementBegin
CREATE OR REPLACE FUNCTION player_facts(player uuid, instant timestamptz) RETURNS SETOF json LANGUAGE sql STABLE AS $$
    SELECT json_build_object(
        'ageDays', least(greatest(floor(date_part('epoch', instant - p.created_at) / 86400), 0), 36500)::int,
        'country', p.country, 'platform', p.platform, 'build', p.build,
        'deviceAccounts', (
            SELECT 1 + coalesce(max((
                SELECT count(*) FROM device_ties other
                WHERE other.hash = own.hash AND other.player_id <> player AND other.tied_at > instant - interval '720 hours'
            )), 0)
            FROM device_ties own WHERE own.player_id = player AND own.tied_at > instant - interval '720 hours'
        ),
        'fields', (
            SELECT json_object_agg(field.key, field.value) FROM profiles f, json_each(f.fields) field
            WHERE f.player_id = player AND octet_length(field.value::text) <= 256
        ),
        'paid', (
            SELECT json_build_array(v.rfm_level, coalesce(v.flag, v.purchase_level), v.spend, v.recent_spend, v.highest, v.purchases, coalesce(v.high_spender, false), v.in_debt)
            FROM player_values v WHERE v.player_id = player
        )
    )
    FROM players p WHERE p.id = player AND NOT p.bot
$$;
-- +goose StatementEnd
