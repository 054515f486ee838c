;; The smallest useful engine: power is the request's length, and the attacker wins if the seed is odd.
;; It relies on the seed being the last member, as the server writes it.
(module
  (memory (export "memory") 1)
  (data (i32.const 16) "{}")
  (data (i32.const 32) "{\"error\":\"the tables must be an object\"}")
  (data (i32.const 96) "{\"power\":          }")
  (data (i32.const 128) "{\"winner\":\"defender\",\"log\":[]}")
  (data (i32.const 160) "{\"winner\":\"attacker\",\"log\":[]}")

  ;; One request is in memory at a time, so it always goes in the second page.
  (func (export "malloc") (param $size i32) (result i32)
    (drop (memory.grow (i32.sub (i32.add (i32.shr_u (local.get $size) (i32.const 16)) (i32.const 2)) (memory.size))))
    (i32.const 65536))
  (func (export "free") (param i32))

  (func $reply (param $at i32) (param $size i32) (result i64)
    (i64.or (i64.shl (i64.extend_i32_u (local.get $at)) (i64.const 32)) (i64.extend_i32_u (local.get $size))))

  (func (export "init") (param $at i32) (param i32) (result i64)
    (if (result i64) (i32.eq (i32.load8_u (local.get $at)) (i32.const 0x7b))
      (then (call $reply (i32.const 16) (i32.const 2)))
      (else (call $reply (i32.const 32) (i32.const 40)))))

  (func (export "calculate_power") (param i32) (param $size i32) (result i64) (local $digit i32)
    (memory.fill (i32.const 105) (i32.const 0x20) (i32.const 10))
    (local.set $digit (i32.const 114))
    (loop $next
      (i32.store8 (local.get $digit) (i32.add (i32.const 0x30) (i32.rem_u (local.get $size) (i32.const 10))))
      (local.set $digit (i32.sub (local.get $digit) (i32.const 1)))
      (br_if $next (local.tee $size (i32.div_u (local.get $size) (i32.const 10)))))
    (call $reply (i32.const 96) (i32.const 20)))

  (func (export "calculate_battle") (param $at i32) (param $size i32) (result i64)
    (call $reply
      (select (i32.const 160) (i32.const 128)
        (i32.and (i32.load8_u (i32.sub (i32.add (local.get $at) (local.get $size)) (i32.const 2))) (i32.const 1)))
      (i32.const 30))))
