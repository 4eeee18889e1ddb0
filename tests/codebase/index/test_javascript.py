def test_typescript_calls_follow_exports_aliases_and_types(check_edges):
    check_edges({
        "tsconfig.json": '{ // settings\n "compilerOptions": {"paths": {"@/*": ["./src/*"],}}}',
        "src/index.ts": "export * from './app';\nexport * from './users.js';\nexport {default as log} from './log';",
        "src/log.ts": "export default function write() {}",
        "src/users.ts": """
export interface Store { load(): Promise<User[]> }
export class User { greet() {} }
export class Disk implements Store { async load() { return [] } }
export function each(visit: (user: User) => void): void;
export function each(visit: (user: User) => void, twice = false) {}
""",
        "src/app.ts": """
import {each, log, User, type Store} from '@/index';
export class App {
  constructor(private store: Store) {}
  run = async (thing: unknown) => {
    const users = await this.store.load();  // => Store.load Disk.load?
    users.forEach(user => user.greet());  // => User.greet
    each(user => user.greet());  // => each:6 User.greet
    if (thing instanceof User) { thing.greet() }  // => User.greet
    log();  // => write
  }
}
""",
    })  # fmt: skip


def test_commonjs_prototypes_and_components_resolve(check_edges):
    check_edges({
        "dao.js": """
function Dao() { this.find = () => {} }
Dao.prototype.save = function () {
  this.find();  // => Dao.find
};
module.exports = Dao;
""",
        "text.js": "exports.clean = function () {};",
        "api.js": "const Dao = require('./dao');\nmodule.exports = { dao: new Dao(), ping() {} };  // => Dao",
        "page.jsx": """
const {clean} = require('./text'), api = require('./api');
const Button = memo(() => api.dao.save());  // => Dao.save
function Page() {
  api.ping();  // => ping
  return <div><Button onClick={clean}/></div>;  // => Button clean?
}
""",
    })  # fmt: skip


def test_workspaces_and_installed_packages_are_followed(check_edges):
    index = check_edges({
        "package.json": "{}",
        "packages/core/package.json": '{"name": "@shop/core", "main": "dist/index.js"}',
        "packages/core/src/index.js": "export function total() {}",
        "node_modules/pad/package.json": '{"main": "lib/pad"}',
        "node_modules/pad/lib/pad.js": "module.exports = function pad() {}",
        "app.js": """
import {total} from '@shop/core'; import pad from 'pad'; import 'node:fs'; import './look.css'; import 'express';
pad(total());  // => pad total
""",
    })  # fmt: skip

    assert index.unresolved_imports == ["express"]


def test_routes_are_entry_points_with_their_middleware(index_of):
    index = index_of({
        "app.js": """
function refund(a, b) {}
app.post("/pay", requireLogin, async (req, res) => {});
router.route("/refund").put(isAdmin, wrap(refund));
cache.get("key", () => {});
""",
        "cats.ts": "class Cats {\n @UseGuards(Auth)\n @Get(':id')\n one() {}\n other() {} }",
    })  # fmt: skip

    assert {d.name: (d.entry, d.guards) for d in index.entry_points} == {
        "refund": ("route PUT /refund", ("isAdmin",)),
        "POST /pay": ("route POST /pay", ("requireLogin",)),
        "one": ("@Get(':id')", ("@UseGuards(Auth)", "@Get(':id')")),
    }


def test_procedures_and_route_modules_are_entry_points(index_of):
    index = index_of({
        "api.ts": """
export const refund = signedInProcedure.use(limit).input(Refund).mutation(async ({ input }) => {});
export const api = router({ list: t.procedure.query(() => []), total: adminProcedure.query(total) });
function total() {}
const rows = db.query(() => {});
""",
        "app/routes/orders.tsx": "export async function loader() {}\nfunction helper() {}",
    })  # fmt: skip

    assert {d.name: (d.entry, *d.guards) for d in index.entry_points} == {
        "refund": ("tRPC mutation", "signedInProcedure", "use(limit)", "input(Refund)"),
        "list": ("tRPC query", "t.procedure"),
        "total": ("tRPC query", "adminProcedure"),
        "loader": ("route loader",),
    }
