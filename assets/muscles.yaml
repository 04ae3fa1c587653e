# Muscles that surface EMG records. Each is on both sides.
#
# aliases: what labs call it, besides its name, without the side. Case and separators do not matter, and the words of an
#   alias may come in any order. An abbreviation that labs use for two muscles, such as GM, belongs to neither.
# skin: the skin over it in the standing pose, as [bone, from, to, direction, spread]. `from` and `to` are shares of the
#   way down the thigh, shank, upper arm or forearm, or up the trunk from the hips to the neck. The direction is in
#   degrees around that bone: 0 is ahead, 90 to the outside and 180 behind. Deep muscles have no skin.
gluteus_maximus: {aliases: [glut max, glute max, gluteus max, gmax, glmax, gma], skin: [trunk, -0.15, 0.12, 150, 22]}
gluteus_medius: {aliases: [glut med, glute med, gluteus med, gmed, glmed, gme], skin: [trunk, 0.07, 0.22, 108, 20]}
tensor_fasciae_latae: {aliases: [tfl, tensor fascia lata, tensor fascia latae], skin: [trunk, -0.06, 0.12, 68, 14]}
iliopsoas: {aliases: [psoas, iliacus]}
sartorius: {aliases: [sart, sar], skin: [thigh, 0.15, 0.35, -25, 12]}
adductor_longus: {aliases: [add long, add lon, addl], skin: [thigh, 0.25, 0.45, -65, 20]}
adductor_magnus: {aliases: [add mag, add magnus], skin: [thigh, 0.3, 0.55, -125, 15]}
gracilis: {aliases: [grac, gra], skin: [thigh, 0.35, 0.7, -98, 12]}
hip_adductors: {aliases: [adductors, adductor, add], skin: [thigh, 0.25, 0.6, -90, 45]}
rectus_femoris: {aliases: [rect fem, rectus fem, rec fem, rect f, rect, rf, rfem], skin: [thigh, 0.25, 0.7, 5, 22]}
vastus_lateralis: {aliases: [vast lat, vastus lat, vas lat, vast l, vlat, vl], skin: [thigh, 0.4, 0.85, 62, 28]}
vastus_medialis: {aliases: [vast med, vastus med, vas med, vast m, vmed, vmo, vm], skin: [thigh, 0.65, 0.9, -45, 25]}
vastus_intermedius: {aliases: [vast int]}
quadriceps: {aliases: [quadriceps femoris, quads, quad], skin: [thigh, 0.3, 0.85, 10, 60]}
biceps_femoris:
  aliases: [biceps fem, bicep fem, bicep femoris, bic fem, bi fem, bf, bfl, bflh, biceps femoris caput longum,
    biceps femoris caput longu, biceps femoris long head, lateral hamstrings, lateral hamstring, lat hams, lat ham]
  skin: [thigh, 0.35, 0.8, 148, 22]
semitendinosus: {aliases: [semitendinous, semitend, semiten, st], skin: [thigh, 0.35, 0.75, -168, 16]}
semimembranosus: {aliases: [semimembranous, semimemb, semimem, sm], skin: [thigh, 0.55, 0.85, -142, 14]}
medial_hamstrings: {aliases: [medial hamstring, med hams, med ham, mh], skin: [thigh, 0.35, 0.85, -155, 25]}
hamstrings: {aliases: [hamstring, hams, ham], skin: [thigh, 0.35, 0.8, 180, 50]}
tibialis_anterior: {aliases: [tib ant, tibialis ant, tib a, ta], skin: [shank, 0.15, 0.55, 28, 22]}
tibialis_posterior: {aliases: [tib post, tibialis post, tp]}
peroneus_longus: {aliases: [fibularis longus, per long, peron long, perl, pl], skin: [shank, 0.15, 0.5, 88, 22]}
peroneus_brevis: {aliases: [fibularis brevis, per brev, pb], skin: [shank, 0.6, 0.85, 100, 25]}
gastrocnemius_medialis:
  aliases: [medial gastrocnemius, gastroc med, gast med, gas med, gast m, gas m, mgas, mg]
  skin: [shank, 0.1, 0.5, -145, 28]
gastrocnemius_lateralis:
  aliases: [lateral gastrocnemius, gastroc lat, gast lat, gas lat, gast l, gas l, lgas, lg, gl]
  skin: [shank, 0.1, 0.45, 150, 25]
gastrocnemius: {aliases: [gastroc, gast, gas], skin: [shank, 0.1, 0.5, 180, 58]}
soleus: {aliases: [sol], skin: [shank, 0.52, 0.75, 180, 65]}
triceps_surae: {aliases: [calf], skin: [shank, 0.1, 0.75, 180, 60]}
rectus_abdominis: {aliases: [rect abd, rectus abd, rect ab], skin: [trunk, 0.15, 0.55, 12, 12]}
external_oblique: {aliases: [obliquus externus, ext obl, ext oblique, eo], skin: [trunk, 0.25, 0.5, 60, 22]}
internal_oblique: {aliases: [obliquus internus, int obl, int oblique]}
erector_spinae: {aliases: [erect spin, erector, longissimus, es], skin: [trunk, 0.25, 0.55, 163, 13]}
multifidus: {aliases: [multif], skin: [trunk, 0.15, 0.3, 170, 10]}
latissimus_dorsi: {aliases: [lat dorsi, lat dors, lat dor, latissimus, gd dors], skin: [trunk, 0.48, 0.7, 135, 16]}
serratus_anterior: {aliases: [serr ant, serratus, gd dent], skin: [trunk, 0.55, 0.7, 80, 18]}
pectoralis_major: {aliases: [pec major, pec maj, pect maj, pec], skin: [trunk, 0.72, 0.87, 35, 25]}
upper_trapezius: {aliases: [trapezius descendens, upper trap, trap sup, ut], skin: [trunk, 0.93, 1.03, 115, 30]}
middle_trapezius: {aliases: [trapezius transversus, mid trap, trap med], skin: [trunk, 0.8, 0.93, 160, 16]}
lower_trapezius: {aliases: [trapezius ascendens, lower trap, trap inf], skin: [trunk, 0.6, 0.8, 167, 11]}
infraspinatus: {aliases: [infra], skin: [trunk, 0.74, 0.86, 132, 12]}
supraspinatus: {aliases: [supra]}
subscapularis: {aliases: [subscap]}
sternocleidomastoid: {aliases: [scm]}
anterior_deltoid: {aliases: [deltoideus anterior, delt ant], skin: [upper_arm, 0, 0.35, 15, 32]}
middle_deltoid: {aliases: [deltoideus medius, delt med, delt mid], skin: [upper_arm, 0, 0.4, 90, 35]}
posterior_deltoid: {aliases: [deltoideus posterior, delt post], skin: [upper_arm, 0, 0.35, 160, 32]}
biceps_brachii: {aliases: [biceps br, bic br, bb], skin: [upper_arm, 0.45, 0.85, 0, 45]}
triceps_brachii: {aliases: [triceps br, tri br], skin: [upper_arm, 0.4, 0.8, 180, 50]}
brachioradialis: {aliases: [brachiorad], skin: [forearm, 0.08, 0.4, 15, 30]}
flexor_carpi_radialis: {aliases: [fcr], skin: [forearm, 0.15, 0.5, -60, 28]}
flexor_carpi_ulnaris: {aliases: [fcu], skin: [forearm, 0.15, 0.5, -130, 28]}
extensor_carpi_radialis: {aliases: [ecr], skin: [forearm, 0.1, 0.45, 70, 25]}
extensor_carpi_ulnaris: {aliases: [ecu], skin: [forearm, 0.2, 0.55, 135, 25]}
