# As calls.js. The time includes the start of the mdpc process.
import json
import sys
import time

import gymnasium  # noqa: F401
import mdpc

use, count = sys.argv[1], int(sys.argv[2])
mdpc.show_progress(False)
began = time.perf_counter()
fire = mdpc.Model("std:fire")
value = None
if use == "solves":
    for k in range(1, count + 1):
        value = fire.solve(params={"stay": 0.5 * k / count}).value
elif use == "policy":
    solution = fire.solve(objective=f"maximize total extant, discount 0.96, horizon {count}")
    assert len(solution.policy) == 91 * count
    value = solution.value
else:
    env = fire.env()
    observation, _ = env.reset(seed=1)
    for _ in range(count):
        observation, _, ended, _, _ = env.step(int(observation["years"] >= 8))
        if ended:
            observation, _ = env.reset()
print(json.dumps({"seconds": time.perf_counter() - began, "value": value}))
