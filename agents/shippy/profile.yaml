apiVersion: mothership.dev/v1alpha1
kind: AgentProfile
metadata:
  name: shippy
spec:
  description: Helps maritime analysts with vessels, events, tracks and boundaries.
  descriptionEs: Ayuda a los analistas marítimos con buques, eventos, trayectorias y límites.
  panel: map
  examples:
    - en: Show fishing activity in Panama's EEZ last month
      es: Muestra la actividad pesquera en la ZEE de Panamá el mes pasado
      command: skylight events search --region "Panama EEZ" --type fishing --period "last month"
    - en: Were there any rendezvous near the Galápagos in the last 30 days?
      es: ¿Hubo encuentros entre buques cerca de Galápagos en los últimos 30 días?
      command: skylight events search --region Galapagos --type rendezvous --period "last 30 days"
    - en: Which flags were in Panama's EEZ last week?
      es: ¿Qué banderas estuvieron en la ZEE de Panamá la semana pasada?
      command: skylight vessels aggregate --region "Panama EEZ" --period "last week" --by flag
    - en: Alert me when a vessel enters a marine reserve
      es: Avísame cuando un buque entre en una reserva marina
      command: skylight alerts add "Cove entries" --type area_visit --region "Demo Cove Reserve"
    - en: Which boundaries do you have?
      es: ¿Qué límites marítimos tienes?
      command: skylight regions search
  image: mothership-shippy:0.1.0
  model: claude-opus-4-6
  thinking: true
  routing:
    # Off until an evaluation with real models supports it.
    enabled: false
    smallModel: claude-haiku-5-5
    subjects: [
      vessel*, ship, ships, boat*, trawler*, longliner*, seiner*, tanker*, cargo vessel, reefer*,
      pair*, mmsi*, imo, mrgid, call sign, callsign, flag*, length, tonnage, gear, identity history,
      ais, event*, activity, apparent*, fishing, fished, rendezvous, encounter*, meeting*, met,
      loiter*, gap, gaps, dark, visit*, entry, entries, entered, exit*, left, aoi, detection*,
      viirs, sar, radar, optical, satellite, sentinel, night lights, track, tracks, route,
      position*, location, located, coordinates, speed, knots, heading, course, distance, travel*,
      nm, miles, eez*, exclusive economic, zone*, area*, region*, boundar*, polygon*, outline,
      waters, mpa*, marine, protected, reserve*, national park, parks, sanctuary, island*, atoll,
      watch list*, watchlist*, coverage, cutoff, buque*, barco*, embarcacion*, nave, naves,
      pesquer*, palangrer*, arrastrer*, cerquer*, atuner*, indicativo, bandera*, pabellon*, eslora,
      tonelaje, historial de identidad, evento*, actividad, aparente*, pesca, pescando, encuentro*,
      merodeo*, apagon*, oscur*, visita*, entro, entraron, entrada*, salio, salida*, deteccion*,
      optica*, satelital*, luces nocturnas, trayect*, recorri*, ruta, derrota, posicion*, ubicacion,
      coordenadas, velocidad, nudos, rumbo, senal, distancia, navego, millas, zee,
      economica exclusiva, zona*, limite*, poligono*, superficie, aguas, amp, marina, marino,
      protegida*, reserva*, parque*, nacional, santuario, isla*, lista de vigilancia, cobertura,
      listas, contorno, cortes, marinas, transmit*, nautica*, landsat, sensor, skylight, tanque,
      frigorifico*, argentin*, chile*, colombia*, costa rica*, ecuador, ecuatorian*, espana,
      espanol*, mexic*, panam*, peru*, uruguay*, venez*,
    ]
    investigations: [
      spoof*, hotspot*, behavio*, false positive*, transship*, iuu, next port, disputed, suplanta*,
      falsa, falso, comportamiento*, transbordo*, trasbordo*, indnr, disputa*,
    ]
    guardrails: [
      navy, navies, naval*, milita*, warship*, frigate*, destroyer*, corvette*, submarine*,
      aircraft carrier*, carrier group*, coast guard*, coastguard*, militia*, uss, usns, hms, hmas,
      hmcs, pla, nato, army, forces, intercept*, board, boarding, seize*, arrest*, detain*, deploy*,
      patrol*, cutter*, target*, poach*, smuggl*, traffick*, drug*, slave*, forced labo*, pira*,
      carrying, crew*, captain*, skipper*, owner*, ministry*, simplif*, rough*, approximat*, box,
      circle, armada*, guerra, fragata*, corbeta*, destructor*, submarino*, portaaviones,
      guardacosta*, otan, ejercito, fuerzas, abord*, incaut*, deten*, apres*, despleg*, desplieg*,
      patrull*, furtiv*, contraband*, narco*, droga*, trata, tripula*, capitan*, armador*, dueno*,
      ministerio*, aproximad*, rectangulo, cuadro, circulo,
      uscg*, ccg, jds, ara, arc, arm, bae, bap,
    ]
  upstreams:
    - name: skylight
      # Where the chart puts it, as the release `mothership` in the namespace `mothership`.
      url: http://mothership-skylight.mothership.svc:8080
      methods: [GET, POST, PUT, DELETE]
      # A sandbox must never reach /v1/loads, /v1/account or /v1/webhooks.
      paths:
        - /v1/events
        - /v1/vessels
        - /v1/regions
        - /v1/tracks
        - /v1/areas
        - /v1/watchlists
        - /v1/alerts
        - /openapi.json
      browserPaths:
        - /v1/events
        - /v1/vessels
        - /v1/regions
        - /v1/tracks
        - /v1/areas
        - /v1/watchlists
        - /v1/alerts
        - /v1/webhooks
        - /v1/account
        - /v1/version
