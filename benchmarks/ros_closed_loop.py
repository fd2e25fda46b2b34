"""The return of the policy node driving the simulated robot in real time, with the guard at its defaults."""

import argparse

from ros_harness import Harness, isolate, leave, wait_for


def episode(harness, bundle, parameters):
    from std_srvs.srv import Trigger

    done = len(harness.messages("/acci_sim/return"))
    harness.start_node("policy_node", {"bundle": bundle})
    harness.start_node("watchdog_node")
    harness.start_node("sim_node", {"bundle": bundle} | parameters)
    wait_for(lambda: harness.publishers("/image") and "Guarding" in harness.log("watchdog_node"))
    harness.call("/acci_sim/reset", Trigger)
    harness.call("/acci_policy/arm", Trigger)
    (total,) = wait_for(lambda: harness.messages("/acci_sim/return", done))
    trips = [line for line in harness.log("policy_node").splitlines() if "Tripped" in line]
    control = [s for m in harness.messages("/diagnostics") for s in m.status if s.name.endswith("control")][
        -1
    ]
    delay = next((pair.value for pair in control.values if pair.key.startswith("stamp")), "?")
    for name in harness.processes:
        harness.processes[name].terminate()
    for name in harness.processes:
        harness.exit_code(name)
    return f"return {total.data:.1f}, stamp to command {delay} ms", trips


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bundle")
    parser.add_argument("--rates", type=float, nargs="+", default=[25, 30])
    parser.add_argument("--episodes", type=int, default=3)
    parser.add_argument("--simulator", default="pybullet")
    arguments = parser.parse_args()
    isolate()
    from diagnostic_msgs.msg import DiagnosticArray
    from std_msgs.msg import Float64

    with Harness() as harness:
        harness.listen("/acci_sim/return", Float64)
        harness.listen("/diagnostics", DiagnosticArray)
        for rate in arguments.rates:
            for seed in range(arguments.episodes):
                parameters = {"simulator": arguments.simulator, "shifts": f"camera.rate={rate}", "seed": seed}
                try:
                    result, trips = episode(harness, arguments.bundle, parameters)
                except TimeoutError:
                    print(harness.logs())
                    raise
                print(f"{rate:g} Hz camera, seed {seed}: {result}", *trips, flush=True)
    leave()


if __name__ == "__main__":
    main()
