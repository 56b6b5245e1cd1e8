"""The tours against the published protocol's vectors, and against a plain implementation."""

import numpy as np
import pytest
from conftest import recorder_for
from plain_tour import plain_tour

from surefoot.bench.suites.tours.suite import Tour90Suite, TourSuite
from surefoot.policies.catalogue import from_catalogue
from surefoot.policies.policy import LoadedPolicy
from surefoot.sim.random_numbers import Mt19937
from surefoot.sim.robots import find_robot, load_robot
from surefoot.sim.tasks import tour, tour90
from surefoot.sim.tasks.tour import TourPlan
from surefoot.sim.tasks.tour90 import Tour90Plan


def close(values, expected, tolerance=1e-6):
    np.testing.assert_allclose(values, expected, atol=tolerance, rtol=0)


def test_the_generators_equal_those_of_cpp():
    generator = Mt19937(499)
    assert [generator.raw() for _ in range(3)] == [4096585879, 1684896991, 2772506295]
    assert [Mt19937(7, stream).raw() for stream in (2, 3, 4)] == [1927604019, 351790320, 1983558146]


# fmt: off
TOUR_VECTORS = [
    (0, 0, (-0.318300, -0.408066, -1.789518), 19,
     (0.185689, 0.430379, 0.688531), (0.614030, -0.762053, 0.205527), 19.3110),
    (0, 23, (-0.120771, -0.383527, 0.940435), 16,
     (-0.171474, 0.836471, -0.871705), (-0.291455, -0.770905, -0.566356), 469.5566),
    (1, 1, (1.265690, 0.000694, 0.805029), 16,
     (-0.706488, -0.527822, -0.815323), (0.381438, 0.900957, -0.206839), 34.6978),
    (499, 23, (0.966248, -0.237149, 1.881568), 12,
     (0.669751, -0.904219, 0.763346), (-0.089855, -0.129510, -0.987499), 490.3263),
]
TOUR90_VECTORS = [
    (0, (-0.239878, 0.153009, -1.848446), 28, True, (0.233620, -0.520417, 0.821333), 386.4337,
     (0.162378, 0.223478, 0.184683, 0.723696, -0.100003, -0.339605, 0.229686)),
    (7, (-0.240785, 0.381925, -2.656065), 6, False, (-0.846433, 0.036842, 0.531218), 318.9425,
     (0.220154, 0.118717, -0.269722, 0.384848, 0.181815, -0.025154, -0.121435)),
]
# fmt: on


@pytest.mark.parametrize("seed, leg, target, slot, point, direction, force", TOUR_VECTORS)
def test_a_seed_gives_the_published_targets_and_punches(
    g1, seed, leg, target, slot, point, direction, force
):
    reach = tour.punch_reach_m(g1)
    punch = tour.draw_punches(seed, reach)[leg]
    close(tour.draw_targets(Mt19937(seed), 24, 1.0)[leg], target)
    assert punch.body == list(reach)[slot]
    close(np.divide(punch.point_m, reach[punch.body]), point)
    close(punch.direction, direction)
    close(punch.force_n, force, 1e-4)


@pytest.mark.parametrize("seed, target, joint, child, direction, force, arm", TOUR90_VECTORS)
def test_tour90_draws(g1, seed, target, joint, child, direction, force, arm):
    close(tour.draw_targets(Mt19937(seed, 2), 18, 0.75)[17], target)
    punch = tour90.draw_punches(seed, g1)[17]
    assert punch.body == g1.joint_names[joint].replace("_joint", "_link")
    assert (punch.turns_with == punch.body) == child
    close(punch.direction, direction)
    close(punch.force_n, force, 1e-4)
    close(tour90.ArmWalk(seed, g1)[1], arm)


@pytest.mark.slow
def test_the_frozen_punch_table_is_what_unitrees_model_gives(mirror):
    source = find_robot("g1_unitree")
    unfrozen = type(source)(file=source.file.model_copy(update={"punch_reach_m": {}}))
    computed = tour.punch_reach_m(load_robot(unfrozen))
    assert list(computed) == list(source.file.punch_reach_m)
    close(list(computed.values()), list(source.file.punch_reach_m.values()), 0.002)


@pytest.mark.slow
def test_position_actuators_equal_an_outside_pd_loop_under_implicitfast(mirror):
    """Through the crane, the release, the late ticks of the float clock and three punches."""
    source, physics = (
        from_catalogue("holosoma", published=True),
        TourSuite().physics(published=True),
    )
    ours = recorder_for(source, "g1_unitree", task=TourPlan(seed=0), physics=physics)
    ours.run(15.2)
    robot = ours.episode.robot
    _, qpos = plain_tour(robot, LoadedPolicy(source, robot), seed=0, until_s=15.2)
    close(ours.episode.world.qpos, qpos, 2e-3)
    assert [
        ours.episode.world.physics.steps_in(push.start_s) for push in ours.recording.pushes
    ] == [
        5000,
        10001,
        15001,
    ]


@pytest.mark.slow
def test_a_published_seed_is_reproduced(mirror, cli):
    """Upstream's row: holosoma, seed 7, fell at 95.545 s after 18 targets."""
    out = cli(
        "bench", "tour", "holosoma", "--published", "--seeds=7", "--videos=none", "--out=p"
    ).out
    _, _, _, outcome, survival_s, targets, *_ = open("p/runs.csv").readlines()[1].split(",")  # noqa: PTH123, SIM115
    assert (outcome, targets) == ("fell", "18")
    assert float(survival_s) == pytest.approx(95.545, abs=0.1)
    assert "Ours | published" in out and "agrees" in out and "1/1" in out


def test_tour90_takes_the_arms_and_measures_effort():
    recorder = recorder_for(task=Tour90Plan(seed=0), physics=Tour90Suite().physics(published=False))
    ticks = recorder.run(3.5).ticks
    close(ticks["targets"][-1, 15:22], TOUR90_VECTORS[0][-1])
    close(ticks["targets"][-1, 22:], TOUR90_VECTORS[0][-1] * np.array([1, -1, -1, 1, -1, 1, -1]))
    scores = recorder.episode.task.scores()
    joules = sum(value for name, value in scores.items() if name.startswith("s0_e_"))
    assert joules > 1 and joules == pytest.approx(1000 * scores["energy_kj"], abs=0.1)
    assert recorder.episode.task.clock_s == pytest.approx(0.5)
