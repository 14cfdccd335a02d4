// SPDX-License-Identifier: MIT OR Apache-2.0
pragma solidity ^0.8.0;

interface Receiver {
    function received(address from, uint256 amount) external returns (bool);
}

contract Ledger {
    mapping(address => uint256) public balances;
    uint256 public supply;
    uint256 public moves;
    address public owner;

    event Moved(address indexed from, address indexed to, uint256 amount);

    constructor() {
        owner = msg.sender;
    }

    modifier onlyOwner() {
        require(msg.sender == owner, "not the owner");
        _;
    }

    function mint(address to, uint256 amount) external onlyOwner {
        supply += amount;
        balances[to] += amount;
    }

    function send(address to, uint256 amount) external returns (bool) {
        move(msg.sender, to, amount - fee(amount));
        move(msg.sender, owner, fee(amount));
        return Receiver(to).received(msg.sender, amount);
    }

    function sendAll(address[] calldata to, uint256 amount) external {
        for (uint256 i = 0; i < to.length; i++) {
            move(msg.sender, to[i], amount);
        }
    }

    function move(address from, address to, uint256 amount) internal {
        require(balances[from] >= amount, "too little");
        balances[from] -= amount;
        balances[to] += amount;
        moves++;
        emit Moved(from, to, amount);
    }

    function fee(uint256 amount) internal pure returns (uint256) {
        return amount / 100;
    }

    function unused(uint256 amount) internal pure returns (uint256) {
        return amount * 3;
    }
}

contract Stores {
    uint256 a;
    uint256 b;
    uint256 total;

    function overwrite(uint256 x) external {
        a = 1;
        a = x;
        b = a + a;
    }

    function reread(uint256 x) external returns (uint256 sum) {
        unchecked {
            sum = a;
            if (x > 3) {
                b = x;
            }
            sum += a;
        }
    }

    function partly(bool flag) external view returns (uint256 sum) {
        unchecked {
            if (flag) {
                sum = a;
            }
            sum += a;
        }
    }

    function accumulate(uint256 n) external {
        unchecked {
            for (uint256 i = 0; i < n; i++) {
                total += i;
            }
        }
    }
}

contract Arithmetic {
    function closed() external pure returns (uint256 sum) {
        for (uint256 i = 0; i < 10; i++) {
            sum += i * i;
        }
    }

    function constants(uint256 x) external pure returns (uint256) {
        uint256 k = 6;
        if (k * 7 == 42) {
            return x * 1 + 0;
        }
        return x / k;
    }

    function gcd(uint256 x, uint256 y) public pure returns (uint256) {
        while (y != 0) {
            (x, y) = (y, x % y);
        }
        return x;
    }

    function invariant(uint256 n, uint256 x, uint256 y) external pure returns (uint256 sum) {
        unchecked {
            for (uint256 i = 0; i < n; i++) {
                for (uint256 j = 0; j < 8; j++) {
                    sum += (x * y) ** 3 + j;
                }
            }
        }
    }

    function redundant(uint256 x, uint256 y, bool flag) external pure returns (uint256 result) {
        unchecked {
            if (flag) {
                result = x * y;
            } else {
                result = y * x + 1;
            }
            result ^= x * y;
        }
    }

    function twins(uint256 n) external pure returns (uint256) {
        uint256 p;
        uint256 q;
        unchecked {
            for (uint256 i = 0; i < n; i++) {
                p += 2;
                q += 2;
            }
            return p - q;
        }
    }

    function guarded(uint256 x) external pure returns (uint256) {
        uint256 ignored;
        if (x & 1 == 0) {
            ignored = x >> 1;
        }
        if (x < 100 && x > 10) {
            return x + 1 - 5;
        }
        return factorial(x % 8);
    }

    function factorial(uint256 n) internal pure returns (uint256) {
        return n < 2 ? 1 : n * factorial(n - 1);
    }
}

contract Arrays {
    struct Point {
        uint256 x;
        uint256 y;
    }

    function sort(uint256[] memory items) public pure returns (uint256[] memory) {
        for (uint256 i = 1; i < items.length; i++) {
            uint256 j = i;
            while (j > 0 && items[j - 1] > items[j]) {
                uint256 held = items[j];
                items[j] = items[j - 1];
                items[j - 1] = held;
                j--;
            }
        }
        return items;
    }

    function fill(uint256 base) external pure returns (uint256 sum) {
        assembly {
            for { let i := 0 } lt(i, 16) { i := add(i, 1) } {
                mstore(add(base, mul(i, 32)), i)
                sum := add(sum, mload(add(base, mul(i, 64))))
            }
        }
    }

    function area(uint256 x, uint256 y) external pure returns (uint256) {
        Point memory point = Point(0, 0);
        point.x = x;
        point.y = y;
        return point.x * point.y;
    }
}
