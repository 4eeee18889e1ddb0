def test_calls_follow_modules_aliases_and_type_arguments(check_edges):
    index = check_edges({
        "sources/coin.move": """module shop::coin {
    struct Store has key { total: u64 }
    public(friend) fun mint<T, U>(amount: u64) acquires Store {
        let store = borrow_global_mut<Store>(@shop);
        store.total = store.total + amount;
    }
    public fun burn() {}
    spec burn { ensures burn(); }
    fun init_module(account: &signer) { move_to(account, Store { total: 0 }); }
}
""",
        "sources/vault.move": """module shop::vault {
    use shop::coin::{Self, burn as destroy};
    use std::vector;
    const FEE: u64 = 1;
    // fun old() { destroy() }
    public entry fun deposit(account: &signer, amount: u64) {
        coin::mint<vector<u8>, Option<u8>>(amount);  // => coin.mint
        if (amount < FEE && FEE > (1)) { destroy() };  // => coin.burn
        assert!(shop::vault::fee() == vector::length(&b"fee()"), 1);  // => vault.fee
    }
    fun fee(): u64 { FEE }
    fun length() {}
    #[test_only]
    public fun set_up() { Self::fee(); }  // => vault.fee
}
""",
    })  # fmt: skip

    assert {d.qualified: d.entry for d in index.entry_points} == {
        "coin.burn": "public function",
        "vault.deposit": "entry function",
    }
    assert {d.name for d in index.functions("sources/coin.move") if d.writes == ("Store",)} == {"mint", "init_module"}
    assert index.imports("sources/vault.move") == ["sources/coin.move"]


def test_sui_has_modules_without_braces_and_calls_by_method(check_edges):
    index = check_edges({
        "sources/pool.move": """module dex::pool;
public struct Pool<phantom T> has key { id: UID, fees: Fees }
public struct Fees(u64) has store;
public fun take<T>(pool: &mut Pool<T>): Fees { abort 0 }
public(package) fun rate(fees: &Fees): u64 { 1 }
""",
        "sources/admin.move": """module dex::admin;
use dex::{pool::Pool};
entry fun sweep<T>(_: &AdminCap, mut pool: Pool<T>) {
    let mut fees = pool.take();  // => pool.take
    fees.rate();  // => pool.rate
    pool.fees.rate();  // => pool.rate
}
""",
    })  # fmt: skip

    assert {d.name: index.guards(d) for d in index.entry_points} == {"sweep": ("AdminCap",), "take": ()}
