<?xml version="1.0"?>
<robot name="dog">
<link name="base"></link>
<link name="trunk"><inertial><mass value="6"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><box size=".4 .15 .1"/></geometry></collision></link>
<joint name="trunk_joint" type="fixed"><parent link="base"/><child link="trunk"/><origin xyz="0 0 0"/></joint>
<link name="imu_link"></link>
<joint name="imu_link_joint" type="fixed"><parent link="trunk"/><child link="imu_link"/><origin xyz=".1 0 0"/></joint>
<link name="lf_thigh"><inertial><mass value="0.7"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.04"/></geometry></collision></link>
<link name="lf_shin"><inertial><mass value="0.3"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<link name="lf_paw"><inertial><mass value="0.1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.02"/></geometry></collision></link>
<joint name="lf_paw_joint" type="fixed"><parent link="lf_shin"/><child link="lf_paw"/><origin xyz="0 0 -.2"/></joint>
<joint name="lf_thigh_joint" type="revolute"><parent link="trunk"/><child link="lf_thigh"/><origin xyz="0.2 0.1 0"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="15"/></joint>
<joint name="lf_shin_joint" type="revolute"><parent link="lf_thigh"/><child link="lf_shin"/><origin xyz="0 0 -.2"/><axis xyz="0 1 0"/><limit lower="-2.6" upper="-0.5" effort="20" velocity="15"/></joint>
<link name="rf_thigh"><inertial><mass value="0.7"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.04"/></geometry></collision></link>
<link name="rf_shin"><inertial><mass value="0.3"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<link name="rf_paw"><inertial><mass value="0.1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.02"/></geometry></collision></link>
<joint name="rf_paw_joint" type="fixed"><parent link="rf_shin"/><child link="rf_paw"/><origin xyz="0 0 -.2"/></joint>
<joint name="rf_thigh_joint" type="revolute"><parent link="trunk"/><child link="rf_thigh"/><origin xyz="0.2 -0.1 0"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="15"/></joint>
<joint name="rf_shin_joint" type="revolute"><parent link="rf_thigh"/><child link="rf_shin"/><origin xyz="0 0 -.2"/><axis xyz="0 1 0"/><limit lower="-2.6" upper="-0.5" effort="20" velocity="15"/></joint>
<link name="lh_thigh"><inertial><mass value="0.7"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.04"/></geometry></collision></link>
<link name="lh_shin"><inertial><mass value="0.3"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<link name="lh_paw"><inertial><mass value="0.1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.02"/></geometry></collision></link>
<joint name="lh_paw_joint" type="fixed"><parent link="lh_shin"/><child link="lh_paw"/><origin xyz="0 0 -.2"/></joint>
<joint name="lh_thigh_joint" type="revolute"><parent link="trunk"/><child link="lh_thigh"/><origin xyz="-0.2 0.1 0"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="15"/></joint>
<joint name="lh_shin_joint" type="revolute"><parent link="lh_thigh"/><child link="lh_shin"/><origin xyz="0 0 -.2"/><axis xyz="0 1 0"/><limit lower="-2.6" upper="-0.5" effort="20" velocity="15"/></joint>
<link name="rh_thigh"><inertial><mass value="0.7"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.04"/></geometry></collision></link>
<link name="rh_shin"><inertial><mass value="0.3"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial></link>
<link name="rh_paw"><inertial><mass value="0.1"/><inertia ixx=".01" iyy=".01" izz=".01" ixy="0" ixz="0" iyz="0"/></inertial><collision name="shape"><geometry><sphere radius="0.02"/></geometry></collision></link>
<joint name="rh_paw_joint" type="fixed"><parent link="rh_shin"/><child link="rh_paw"/><origin xyz="0 0 -.2"/></joint>
<joint name="rh_thigh_joint" type="revolute"><parent link="trunk"/><child link="rh_thigh"/><origin xyz="-0.2 -0.1 0"/><axis xyz="0 1 0"/><limit lower="-2" upper="2" effort="20" velocity="15"/></joint>
<joint name="rh_shin_joint" type="revolute"><parent link="rh_thigh"/><child link="rh_shin"/><origin xyz="0 0 -.2"/><axis xyz="0 1 0"/><limit lower="-2.6" upper="-0.5" effort="20" velocity="15"/></joint>
</robot>
