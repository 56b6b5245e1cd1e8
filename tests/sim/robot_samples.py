"""Small robot models, written as a user's exporter would write them."""

import struct
from itertools import product

import numpy as np
from scipy.spatial import ConvexHull

LEGS = {"lf": (0.2, 0.1), "rf": (0.2, -0.1), "lh": (-0.2, 0.1), "rh": (-0.2, -0.1)}
PAWS = [f"{leg}_paw" for leg in LEGS]


def link(name, mass=None, collision="", visual=""):
    inertial = (
        f'<inertial><mass value="{mass}"/>'
        '<inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial>'
    )
    parts = [
        inertial if mass else "",
        collision and f'<collision name="shape"><geometry>{collision}</geometry></collision>',
        visual and f"<visual><geometry>{visual}</geometry></visual>",
    ]
    return f'<link name="{name}">{"".join(parts)}</link>\n'


def joint(parent, child, xyz, limits=None):
    limit = limits and (
        f'<axis xyz="0 1 0"/><limit lower="{limits[0]}" upper="{limits[1]}" effort="20" '
        'velocity="15"/>'
    )
    return (
        f'<joint name="{child}_joint" type="{"revolute" if limits else "fixed"}">'
        f'<parent link="{parent}"/><child link="{child}"/><origin xyz="{xyz}"/>{limit or ""}'
        "</joint>\n"
    )


def dog_urdf(paw='<sphere radius="0.02"/>', trunk_visual="", extra=""):
    """A quadruped of 10.4 kg. Thighs and shins are 0.2 m long, and its knees cannot straighten."""
    text = link("base") + link("trunk", 6, '<box size=".4 .15 .1"/>', trunk_visual)
    text += (
        joint("base", "trunk", "0 0 0") + link("imu_link") + joint("trunk", "imu_link", ".1 0 0")
    )
    for leg, (x, y) in LEGS.items():
        text += link(f"{leg}_thigh", 0.7, '<sphere radius="0.04"/>') + link(f"{leg}_shin", 0.3)
        text += link(f"{leg}_paw", 0.1, paw) + joint(f"{leg}_shin", f"{leg}_paw", "0 0 -.2")
        text += joint("trunk", f"{leg}_thigh", f"{x} {y} 0", (-2, 2))
        text += joint(f"{leg}_thigh", f"{leg}_shin", "0 0 -.2", (-2.6, -0.5))
    return f'<?xml version="1.0"?>\n<robot name="dog">\n{text}{extra}</robot>\n'


def biped_mjcf(root="<freejoint/>", knee="hinge", world="", rest=""):
    """A biped whose soles are 0.75 m below its pelvis, and reach from -0.06 to 0.14 m."""

    def leg(side, y):
        return f"""
        <body name="{side}_thigh" pos="0 {y} -.1"><joint name="{side}_hip" axis="0 1 0"/>
          <geom type="capsule" size=".04" fromto="0 0 0 0 0 -.3"/>
          <body name="{side}_shin" pos="0 0 -.3">
            <joint name="{side}_knee" type="{knee}" axis="0 1 0"/>
            <geom type="capsule" size=".03" fromto="0 0 0 0 0 -.25"/>
            <body name="{side}_end" pos="0 0 -.3"><joint name="{side}_ankle" axis="0 1 0"/>
              <geom name="{side}_sole" type="box" size=".1 .04 .01" pos=".04 0 -.04"/>
        </body></body></body>"""

    return f"""<mujoco model="biped"><compiler angle="radian"/><worldbody>{world}
      <body name="pelvis" pos="0 0 1">{root}<geom size=".1"/>{leg("a", 0.1)}{leg("b", -0.1)}</body>
    </worldbody>{rest}</mujoco>"""


def cube(half_m):
    corners = half_m * np.array(list(product((-1, 1), repeat=3)))
    return corners, ConvexHull(corners).simplices


def binary_stl(half_m):
    corners, faces = cube(half_m)
    rows = [struct.pack("<12fH", 0, 0, 0, *corners[face].ravel(), 0) for face in faces]
    return bytes(80) + struct.pack("<I", len(rows)) + b"".join(rows)


def ascii_stl(half_m):
    corners, faces = cube(half_m)
    facets = [
        "facet normal 0 0 0\nouter loop\n"
        + "".join(f"vertex {x} {y} {z}\n" for x, y, z in corners[face])
        + "endloop\nendfacet\n"
        for face in faces
    ]
    return f"solid cube\n{''.join(facets)}endsolid cube\n".encode()


def collada_in_millimetres(half_m):
    corners, faces = cube(1000 * half_m)
    return f"""<COLLADA xmlns="http://www.collada.org/2005/11/COLLADASchema" version="1.4.1">
    <asset><unit name="millimeter" meter="0.001"/><up_axis>Z_UP</up_axis></asset>
    <library_geometries><geometry id="g"><mesh><source id="p">
      <float_array id="a" count="24">{" ".join(map(str, corners.ravel()))}</float_array>
      <technique_common><accessor source="#a" count="8" stride="3"><param name="X" type="float"/>
        <param name="Y" type="float"/><param name="Z" type="float"/></accessor></technique_common>
      </source><vertices id="v"><input semantic="POSITION" source="#p"/></vertices>
      <triangles count="12"><input semantic="VERTEX" source="#v" offset="0"/>
        <p>{" ".join(map(str, faces.ravel()))}</p></triangles>
    </mesh></geometry></library_geometries>
    <library_visual_scenes><visual_scene id="s"><node id="n"><instance_geometry url="#g"/></node>
    </visual_scene></library_visual_scenes><scene><instance_visual_scene url="#s"/></scene>
    </COLLADA>""".encode()
