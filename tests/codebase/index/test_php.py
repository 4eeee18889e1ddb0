def test_constructors_inheritance_traits_and_parent_calls(check_edges):
    check_edges(
        {
            "shapes.php": """<?php
interface Shape { function area(); }
trait Logs { function log() {} }
class Base implements Shape {
    function __construct() {}
    function area() {}
    static function make(): static { return new static(); }  // => Base.__construct
}
class Square extends Base {
    use Logs;
    function __construct() { parent::__construct(); }  // => Base.__construct
    function area($unit = 1) { $this->log(); self::make(); }  // => Logs.log Base.make
}
function run(Shape $shape) {
    $shape->area();  // => Shape.area Base.area? Square.area?
    (new Square)->area();  // => Square.__construct Square.area
}"""
        }
    )


def test_namespaces_aliases_and_includes(check_edges):
    index = check_edges(
        {
            "composer.json": '{"autoload": {"psr-4": {"Shop\\\\": "src/"}}}',
            "src/Data/Db.php": "<?php namespace Shop\\Data; class Db { static function open() {} } function trim() {}",
            "src/Web/Db.php": "<?php namespace Shop\\Web;\nclass Db { static function open() {} }",
            "src/Web/helpers.php": "<?php\nfunction escape() {}",
            "old/helpers.php": "<?php\n\nfunction escape() {}",
            "src/Web/app.php": r"""<?php
namespace Shop\Web;
use Shop\Data\Db as Store;
use function Shop\Data\trim as cut;
require_once __DIR__ . '/helpers.php';
Db::open();  // => Db.open:2
Store::open();  // => Db.open:1
\Shop\Data\DB::open();  // => Db.open:1
cut();  // => trim
trim();
escape();  // => escape:2""",
        }
    )

    assert index.imports("src/Web/app.php") == ["src/Data/Db.php", "src/Web/helpers.php"]


def test_types_come_from_declarations_comments_and_assignments(check_edges):
    check_edges(
        {
            "cart.php": """<?php
class Item { function count() {} }
$outer = new Item();  // => Item
class Cart {
    /** @var Item[] */
    private $items;
    private $assigned;
    function __construct(private ?Item $promoted, Item $given) { $this->assigned = $given; }
    function promoted() { return $this->promoted; }
    function run(Item $item) {
        count($this->items);
        foreach ($this->items as $key => $each) $each->count();  // => Item.count
        $this->assigned->count();  // => Item.count
        $this->promoted()?->count();  // => Cart.promoted Item.count
        app(Item::class)->count();  // => Item.count
        $later = function () use ($item) { $item->count(); };  // => Item.count
        array_map([$this, 'promoted'], []);  // => Cart.promoted?
        $outer->count();
    }
}"""
        }
    )


def test_routes_are_entry_points_with_the_middleware_of_their_groups(index_of):
    index = index_of(
        {
            "routes/web.php": r"""<?php
use App\Http\Controllers\Users;
Route::middleware('auth')->prefix('admin')->group(function () {
    Route::delete('/users/{id}', [Users::class, 'remove'])->middleware('can:delete');
});
Route::get('/users', 'Users@all');
Route::group(['middleware' => 'api'], function () { Route::apiResource('people', Users::class); });
Route::get('/ping', fn () => 'pong');""",
            "app/Users.php": r"""<?php namespace App\Http\Controllers;
class Users { function remove() {} function all() {} function show() {} function help() {} }
#[Route('/orders')]
class Orders {
    #[Route('/{id}', methods: ['POST'])]
    #[IsGranted('ROLE_ADMIN')]
    public function pay(int $id): Response {}
}""",
        }
    )

    assert {d.name: (d.entry, *d.guards) for d in index.entry_points} == {
        "remove": ("route DELETE /admin/users/{id}", "middleware('auth')", "middleware('can:delete')"),
        "all": ("route GET /users",),
        "show": ("route /people (show)", "middleware('api')"),
        "GET /ping": ("route GET /ping",),
        "pay": ("route POST /orders/{id}", "#[Route('/{id}', methods: ['POST'])]", "#[IsGranted('ROLE_ADMIN')]"),
    }
    assert index.find("pay")[0].signature == "public function pay(int $id): Response"


def test_public_methods_of_a_controller_are_entry_points_unless_the_framework_lists_its_routes(index_of):
    members = "{ function __construct() {} public function save() {} private function check() {} }"
    index = index_of(
        {
            "Task.php": f"<?php class TaskController {members}",
            "User.php": rf"<?php namespace App\Http\Controllers; class UserController {members}",
        }
    )

    assert [(d.path, d.name) for d in index.entry_points] == [("Task.php", "save")]
