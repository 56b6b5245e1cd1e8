"""The GLSL of the renderer, in version 1.20, which is all that a legacy context has on macOS.

Light is worked out for each vertex. A robot's triangles are about as small as pixels, and software
GL shades a block of sixteen pixels for each triangle that it draws. Colours come out multiplied by
their opacity, so that a transparent background needs no other code.
"""

SOLID = (
    """
uniform vec4 paint;
uniform vec3 sun, up;
uniform mat4 eye_to_sun;
varying vec3 lit;
#ifdef SHADOWED
varying vec3 unlit, from_sun;
#endif
#if defined TEXTURED || defined TERRAIN
varying vec2 uv;
#endif
#ifdef TERRAIN
varying vec3 place;
#endif

void main() {
    vec4 point = gl_ModelViewMatrix * gl_Vertex;
    vec3 normal = normalize(gl_NormalMatrix * gl_Normal), back = -normalize(point.xyz);
    vec3 colour = max(gl_Color.rgb, 0.15);  // A black robot would be a silhouette.
    colour = mix(colour, paint.rgb * (0.48 + 0.8 * dot(colour, vec3(0.333))), paint.a);
    colour *= colour;
    float facing = max(dot(normal, back), 0.0), sunny = max(dot(normal, sun), 0.0);
    float skyward = 0.5 + 0.5 * dot(normal, up), grazing = pow(1.0 - facing, 4.0);
    vec3 soft = colour * (mix(vec3(0.13, 0.13, 0.14), vec3(0.40, 0.42, 0.46), skyward)
        + 0.36 * facing * facing);
    vec3 direct = colour * vec3(0.98, 0.95, 0.90) * sunny;
#ifdef TERRAIN
    soft += 0.1 * colour * (1.0 - skyward * skyward);
#else
    soft += (0.008 + 0.07 * grazing) * skyward;
    direct += 0.13 * pow(max(dot(normal, normalize(sun + back)), 0.0), 36.0) * sqrt(sunny);
#endif
    vec3 light = soft + direct;  // It is eased towards 1, so that a white robot keeps its form.
    lit = sqrt(light / pow(1.0 + 0.9 * light * light * light, vec3(0.333)));
#ifdef SHADOWED
    unlit = min(sqrt(soft + 0.15 * direct), lit);
    // A coarser mesh casts the shadow, so the point is lifted clear of it.
    from_sun = (eye_to_sun * vec4(point.xyz + 0.007 * normal + 0.012 * sun, 1.0)).xyz;
#endif
#if defined TEXTURED || defined TERRAIN
    uv = gl_MultiTexCoord0.xy;
#endif
#ifdef TERRAIN
    place = point.xyz;
#endif
    gl_Position = gl_ProjectionMatrix * point;
}
""",
    """
uniform vec4 paint;
uniform float opacity;
varying vec3 lit;
#ifdef SHADOWED
uniform sampler2DShadow depths;
uniform vec2 blur;
varying vec3 unlit, from_sun;
#endif
#if defined TEXTURED || defined TERRAIN
uniform sampler2D image;
varying vec2 uv;
#endif
#ifdef TERRAIN
uniform mat4 eye_to_sun;
uniform vec4 fade;
uniform vec3 sun, up;
varying vec3 place;
#endif

void main() {
    vec3 colour = lit;
    float alpha = opacity;
#ifdef SHADOWED
    float sunlit = 0.0;
    for (int tap = 0; tap < SHADOWED; tap++) {  // Along a sunflower's spiral.
        float turn = 2.4 * float(tap), out_by = sqrt(float(tap) / float(SHADOWED));
        vec2 offset = blur * out_by * vec2(cos(turn), sin(turn));
        sunlit += shadow2D(depths, from_sun + vec3(offset, 0.0)).r;
    }
    colour = mix(unlit, lit, sunlit / float(SHADOWED));
#endif
#ifdef TEXTURED
    vec3 texel = 0.12 + 0.88 * texture2D(image, uv).rgb;
    colour *= mix(texel, vec3(0.5 + 0.3 * texel.g), paint.a);
#endif
#ifdef TERRAIN
    vec2 to_edge = (1.0 - abs(uv)) / max(fwidth(uv), 1e-6);
    colour *= 0.8 + 0.2 * clamp(min(to_edge.x, to_edge.y) - 0.3, 0.0, 1.0);
    colour *= 1.0 - texture2D(image, (eye_to_sun * vec4(place, 1.0)).xy).a;
    alpha *= 1.0 - smoothstep(0.5, 1.0, distance(place, fade.xyz) / fade.w);
#endif
    gl_FragColor = vec4(colour * alpha, alpha);
}
""",
)

FLOOR = (
    """
varying vec2 place;

void main() {
    place = gl_Vertex.xy;
    gl_Position = ftransform();
}
""",
    """
uniform vec3 sky, sky_to_floor, floor_to_line, fade;
uniform float line_px;
varying vec2 place;

void main() {
    vec2 cell = 2.0 * place, per_px = fwidth(cell), from_centre = (place - fade.xy) * fade.z;
    vec2 on_line = clamp(line_px - abs(fract(cell + 0.5) - 0.5) / per_px, 0.0, 1.0);
    on_line *= clamp(1.0 - 5.0 * line_px * per_px, 0.0, 1.0);  // Far lines would merge and shimmer.
    float near = max(1.0 - dot(from_centre, from_centre), 0.0);
    vec3 from_sky = sky_to_floor + floor_to_line * max(on_line.x, on_line.y);
    gl_FragColor = vec4(sky + near * near * near * from_sky, 1.0);
}
""",
)

CASTER = (
    """
uniform vec2 ground;
varying float height;

void main() {
    height = ((gl_ModelViewMatrix * gl_Vertex).z - ground.x) / ground.y;
    gl_Position = ftransform();
}
""",
    """
varying float height;

void main() {
    float high = clamp(height, 0.0, 1.0), touching = max(1.0 - 7.0 * abs(height), 0.0);
    gl_FragColor = vec4(1.0 - high, high, touching, 1.0);
}
""",
)
"""Seen from the sun: red is what is low, green what is high, and blue what touches the ground."""

_ON_A_SQUARE = """
uniform mat4 to_image;
varying vec2 uv;

void main() {
    uv = (to_image * gl_Vertex).xy;
    gl_Position = ftransform();
}
"""

BLUR = (
    _ON_A_SQUARE,
    """
uniform sampler2D image;
uniform vec2 stride;
varying vec2 uv;

void main() {
    vec3 sum = vec3(0.0), total = vec3(0.0);
    for (int tap = -TAPS; tap <= TAPS; tap++) {
        float share = float(tap) / float(TAPS);
        vec3 weight = exp(-share * share * vec3(22.0, 2.5, 3.5));
        sum += weight * texture2D(image, uv + share * stride).rgb;
        total += weight;
    }
    sum /= total;
    gl_FragColor = vec4(sum, dot(sum, vec3(0.31, 0.17, 0.2)));
}
""",
)
"""Softens the shadow of what is high more than that of what is low. Alpha is the darkness."""

FLOOR_SHADOW = (
    _ON_A_SQUARE,
    """
uniform sampler2D image;
varying vec2 uv;

void main() {
    gl_FragColor = vec4(0.05, 0.08, 0.16, 1.0) * texture2D(image, uv).a;
}
""",
)
