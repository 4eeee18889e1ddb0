def test_modules_uses_and_the_crates_of_a_workspace(check_edges):
    index = check_edges(
        {
            "core/Cargo.toml": '[package]\nname = "shop-core"',
            "core/src/lib.rs": "pub mod db;\nmod text;\npub use text::*;\npub fn open() {}",
            "core/src/text.rs": "use crate::db::pool;\npub fn trim() { pool::open(); }  // => open:2",
            "core/src/db.rs": "pub mod pool;\n\npub fn open() {}",
            "core/src/db/pool.rs": "\npub fn open() { super::open(); crate::open(); }  // => open:3 open:4",
            "app/src/main.rs": """use shop_core::{db::{self, pool::open as connect}, trim};
mod inner { pub fn go() { super::main(); } }  // => main
fn main() {
    let db = 1;
    db::open();  // => open:3
    connect();  // => open:2
    trim();  // => trim
    inner::go();  // => inner.go
    std::fs::File::open("a");
}""",
        }
    )

    assert index.imports("core/src/text.rs") == ["core/src/db/pool.rs"]
    assert [d.name for d in index.entry_points] == ["main"]


def test_impls_traits_and_constructors(check_edges):
    check_edges(
        {
            "lib.rs": """
trait Shape { fn area(&self) -> u32; fn show(&self) { self.area(); } }  // => Shape.area Square.area?
struct Square { area: u32 }
struct Id(u32);
impl Square { fn new() -> Self { Self { area: 1 } } }  // => Square
impl Shape for Square { fn area(&self) -> u32 { self.area } }
impl From<Id> for Square { fn from(id: Id) -> Self { Self::new() } }  // => Square.new
impl From<&str> for Square { fn from(text: &str) -> Self { todo!() } }
fn run<T: Shape>(generic: T, boxed: Box<dyn Shape>) {
    Square::new().area();  // => Square.new Square.area
    Square::from(Id(1));  // => Square.from:7 Id
    Square::from("a").show();  // => Square.from:8 Shape.show
    generic.area();  // => Shape.area Square.area?
    boxed.show();  // => Shape.show
}"""
        }
    )


def test_types_follow_fields_wrappers_and_patterns(check_edges):
    check_edges(
        {
            "lib.rs": """
struct Item;
impl Item { fn push(&self) {} }
enum Event { Added(Item), Moved { to: Item } }
struct Cart { items: Vec<Item>, last: Option<Item>, shared: Arc<Mutex<Item>> }
async fn load() -> Result<Item, Error> { todo!() }
impl Cart {
    async fn run(&mut self, event: Event) {
        self.items.push(Item);
        for item in self.items.iter() { item.push(); }  // => Item.push
        self.items.iter().for_each(|item| item.push());  // => Item.push
        if let Some(last) = &self.last { last.push(); }  // => Item.push
        self.shared.lock().unwrap().push();  // => Item.push
        let item = load().await?;  // => load
        item.push();  // => Item.push
        let item = outside(item);
        item.push();
        match event {
            Event::Added(new) => new.push(),  // => Item.push
            Event::Moved { to } => to.push(),  // => Item.push
        }
        fn nested() {}
        nested();  // => Cart.run.nested
    }
}"""
        }
    )


def test_code_inside_macros_is_seen(check_edges):
    check_edges(
        {
            "lib.rs": """
macro_rules! checked { ($e:expr) => { $crate::check($e) }; }  // => check
fn check(ok: bool) {}
struct User;
impl User { fn name(&self) {} }
cfg_net! { fn current() -> User { User } }
fn run() {
    println!("{}", current().name());  // => current User.name
    checked!(true);  // => checked
}"""
        }
    )


def test_routes_and_anchor_instructions_are_entry_points(check_edges):
    index = check_edges(
        {
            "lib.rs": """
#[get("/users/{id}")]
#[inline]
pub async fn user(id: u32) {}
fn list() {}
fn create() {}
fn remove() {}
fn routes() {
    Router::new().route("/items", get(list).post(create));  // => list? create?
    App::new().route("/items", web::delete().to(remove));  // => remove?
    Router::new().route("/ping", get(|| async { "pong" }));
}
#[program]
pub mod vault {
    use super::*;
    #[access_control(is_owner(&ctx))]
    pub fn withdraw(ctx: Context<Withdraw>) { ctx.accounts.vault.debit(); }  // => Vault.debit
}
#[derive(Accounts)]
pub struct Withdraw<'info> { #[account(mut, has_one = owner)] pub vault: Account<'info, Vault> }
pub struct Vault;
impl Vault { fn debit(&mut self) {} }"""
        }
    )

    assert {d.name: (d.entry, *d.guards) for d in index.entry_points} == {
        "user": ("route GET /users/{id}", '#[get("/users/{id}")]'),
        "list": ("route GET /items",),
        "create": ("route POST /items",),
        "remove": ("route DELETE /items",),
        "GET /ping": ("route GET /ping",),
        "withdraw": ("instruction", "#[access_control(is_owner(&ctx))]"),
    }
    assert index.find("Withdraw")[0].guards == ("#[derive(Accounts)]", "vault: #[account(mut, has_one = owner)]")


def test_methods_are_reached_through_deref(check_edges):
    check_edges(
        {
            "lib.rs": """
struct Pool;
impl Pool { fn query(&self) {} }
struct Db(Pool);
impl Deref for Db { type Target = Pool; fn deref(&self) -> &Pool { &self.0 } }
fn run(db: Db) { db.query(); }  // => Pool.query"""
        }
    )


def test_a_manifest_that_is_nested_too_deeply_hides_no_other_crate(check_edges):
    check_edges(
        {
            "broken/Cargo.toml": f"a = {'[' * 2_000}",
            "core/Cargo.toml": '[package]\nname = "shop"',
            "core/src/lib.rs": "pub fn open() {}",
            "app/src/main.rs": "fn main() { shop::open(); }  // => open",
        }
    )
