-- name: ClockOffset :one
SELECT clock_offset_ns FROM game_state;

-- name: ClockAdvance :one
UPDATE game_state SET clock_offset_ns = clock_offset_ns + @by_ns RETURNING clock_offset_ns;
