// SPDX-License-Identifier: MIT
pragma solidity ^0.8.24;

/// @notice Prepaid balances that customers spend in the shop, or cash out again.
contract GiftCards {
    address public owner;
    address public treasury;
    uint256 public takings;
    mapping(address => uint256) public balances;

    event Spent(address indexed customer, uint256 indexed orderId, uint256 amount);

    modifier onlyOwner() {
        require(msg.sender == owner, "not the owner");
        _;
    }

    constructor(address firstTreasury) {
        owner = msg.sender;
        treasury = firstTreasury;
    }

    function topUp(address customer) external payable {
        balances[customer] += msg.value;
    }

    function spend(uint256 orderId, uint256 amount) external {
        balances[msg.sender] -= amount;
        takings += amount;
        emit Spent(msg.sender, orderId, amount);
    }

    function give(address friend, uint256 amount) external {
        require(balances[tx.origin] >= amount, "balance too low");
        balances[tx.origin] -= amount;
        balances[friend] += amount;
    }

    function cashOut() external {
        (bool sent, ) = msg.sender.call{value: balances[msg.sender]}("");
        require(sent, "transfer failed");
        balances[msg.sender] = 0;
    }

    function collect() external onlyOwner {
        uint256 amount = takings;
        takings = 0;
        (bool sent, ) = treasury.call{value: amount}("");
        require(sent, "transfer failed");
    }

    function setTreasury(address newTreasury) external {
        treasury = newTreasury;
    }

    function setOwner(address newOwner) external onlyOwner {
        owner = newOwner;
    }
}
