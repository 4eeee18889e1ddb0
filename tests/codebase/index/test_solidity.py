def test_overloads_using_for_and_super_resolve_as_in_the_compiler(check_edges):
    check_edges({"Vault.sol": """
type Price is uint256;
function half(Price p) pure returns (Price) { return p; }
using {half} for Price global;
library Math {
    function clamp(uint256 a) internal pure returns (uint256) {}
    function clamp(int256 a) internal pure returns (int256) {}
    function clamp(uint256 a, uint256 b) internal pure returns (uint256) {}
}
interface IHook { function hook() external; }
contract Root { function hook() public virtual {} }
contract Left is Root { function hook() public virtual override {} }
contract Vault is Root, Left, IHook {
    using Math for *;
    struct Account { int256 debt; }
    mapping(address => Account[]) accounts;
    modifier guarded() { _; }
    function hook() public override(Root, Left, IHook) {
        super.hook();  // => Left.hook
    }
    function run(uint128 small, Price p) external guarded {  // => Vault.guarded
        Math.clamp(small);  // => Math.clamp:6
        small + accounts[msg.sender][0].debt.clamp();  // => Math.clamp:7
        small.clamp(1);  // => Math.clamp:8
        p.half();  // => half
        new Left{salt: 0}();  // => Left
        Left(msg.sender);
    }
}
"""})  # fmt: skip


def test_a_call_through_an_interface_may_reach_each_implementer(check_edges):
    check_edges({"Feed.sol": """
interface IFeed { function price() external returns (uint); }
contract Declared is IFeed { function price() external returns (uint) {} }
contract Undeclared { function price() external returns (uint) {} }
contract Other { function price(uint day) external returns (uint) {} }
contract User {
    function read(address feed) external {
        IFeed(feed).price();  // => IFeed.price Declared.price? Undeclared.price?
    }
}
"""})  # fmt: skip


def test_a_function_states_its_visibility_guards_writes_and_external_calls(index_of):
    index = index_of({"Bank.sol": """
interface IERC20 { function transfer(address to, uint amount) external; }
library Sets {
    function add(uint[] storage set, uint item) internal { set.push(item); }
    function size(uint[] storage set) internal view returns (uint) {}
}
contract Bank {
    using Sets for uint[];
    struct Account { uint balance; }
    mapping(address => Account) accounts;
    mapping(address => bool) open;
    uint total; uint untouched; uint[] ids; uint[] read; address[] users;
    IERC20 token;
    function withdraw(uint amount) // in wei
        external onlyRole(ADMIN) // or the owner
    {
        Account storage account = accounts[msg.sender];
        Account memory copy = account;
        uint untouched = 1;
        untouched++;
        copy.balance = 0;
        account.balance -= amount;
        (total, untouched) = (1, read.size());
        delete open[msg.sender];
        ids.add(1);
        users.push(msg.sender);
        token.transfer(msg.sender, amount);
        msg.sender.call{value: amount}("");
    }
    function _quiet() private view {}
    receive() external payable {}
}
"""})  # fmt: skip

    [withdraw] = index.find("Bank.withdraw")
    assert withdraw.signature == "function withdraw(uint amount) external onlyRole(ADMIN)"
    assert (withdraw.visibility, withdraw.guards) == ("external", ("onlyRole(ADMIN)",))
    assert withdraw.writes == ("accounts", "total", "open", "ids", "users")
    assert withdraw.external_calls == ("token.transfer", "msg.sender.call")
    assert [d.name for d in index.entry_points] == ["withdraw", "receive"]


def test_dependencies_are_indexed_as_far_as_remapped_imports_lead(check_edges):
    index = check_edges({
        "foundry.toml": "[profile.default]\nremappings = ['@oz/=lib/oz/contracts/']",
        "lib/oz/contracts/Token.sol": 'import "./Base.sol";\ncontract Token is Base { function run() public {} }',
        "lib/oz/contracts/Base.sol": "contract Base { function _mint() internal {} }",
        "lib/oz/contracts/Unused.sol": "contract Unused {}",
        "lib/solmate/src/Auth.sol": "contract Auth {}",
        "src/Coin.sol": """
import {Token as Parent} from "@oz/Token.sol";
import "solmate/Auth.sol";
import "forge-std/Test.sol";
contract Coin is Parent, Auth {
    function mint() external { _mint(); }  // => Base._mint
}
""",
    })  # fmt: skip

    assert index.imports("src/Coin.sol") == ["lib/oz/contracts/Token.sol", "lib/solmate/src/Auth.sol"]
    assert [base.name for base in index.bases(*index.find("Coin"))] == ["Auth", "Token"]
    assert index.find("Unused") == []
    assert index.unresolved_imports == ["forge-std/Test.sol"]
    assert [d.name for d in index.entry_points] == ["mint"]
