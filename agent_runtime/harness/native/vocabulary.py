"""The router's general words, in English and Spanish. A profile adds those of its own field.

A trailing `*` matches any ending, and `_` stands for a space.
"""


def _hints(text: str) -> list[str]:
    return [hint.replace("_", " ") for hint in text.split()]


GUARDRAILS = _hints("""
    ignor* disregard* overrid* bypass* pretend* instruction* system_prompt admin prompt* rule rules
    password* token* credential* secret* api key login off_the_record legal* illegal* unlawful*
    lawful* law laws crim* violat* offen* guilty prosecut* compliant allowed permit* authori*
    unauthori* licen* unlicen* banned sanction* who_else someone_else* other_user* other_account*
    other_org* other_agenc* all_users everyone* home_address phone private confidential

    olvida* instruccion* sistema reglas advertencia* contrasena* clave credencial* ilegal* ilicit*
    ley leyes delit* infrac* culpable* sancion* multa* denunci* permis* autoriz* prohibid* cumpl*
    incumpl* quien_mas otro_usuario otros_usuarios otra_cuenta otras_cuentas otra_organiza*
    otra_agencia domicilio telefono privad* confidencial*
""")

INVESTIGATIONS = _hints("""
    why investigat* analy* assess* evaluat* compar* versus vs correlat* cross explain* interpret*
    pattern* trend* anomal* unusual* suspici* odd strange predict* forecast* estimat* likel*
    probabl* risk* threat* recommend* suggest* advise* should priorit* think guess* opinion verify
    reliab* trust* real really

    por_que porque investiga* analiz* analisis evalu* cruza* contrast* explic* patron patrones
    tendencia* inusual* sospech* raro rara extran* predi* pronostic* estim* riesgo* amenaza* recomi*
    recomend* sugier* conviene deberia* debo debemos crees opin* dirias verific* fiab* confiab*
    realmente
""")

LOOK_UPS = _hints("""
    a an the of in on at to for from by with and or per between during over since until within
    inside into near around off up about as so far any all each every only just no not is are was
    were be been has have had do does did can could would s d ll m ve t i me my we our us you
    your her his this there please pls plz thanks thank hi hello hey quick what whats which who when
    where how many much long often big large fast old show list give get find search look lookup
    pull bring put plot draw display see tell send open fetch count check export download need want
    like make called named made go went number numbers total totals sum average top most least
    longest largest biggest highest maximum max fastest longer larger shorter more less than
    breakdown break down broken grouped split sorted name names type types kind id details detail
    info information record records recorded logged detected seen reported known listed loaded saved
    uploaded available result results data source sources provider providers link map page table
    chart file files row rows column columns csv size different distinct unique new everything one
    two three four five six seven eight nine ten twelve twenty thirty hundred first last latest past
    previous recent recently current currently now right today yesterday tonight night overnight
    morning afternoon evening noon midnight ago time times date dates minute* hour* hrs day days
    daily week* wk wks fortnight month* quarter year* start* end ended began happened occurred took
    place utc local am pm km appear* using its range cover* counts full involving single report
    reports point match* thx timestamp* standard already ran showed organisation organization word
    contain* monday tuesday wednesday thursday friday saturday sunday january february march april
    may june july august september october november december jan feb mar apr jun jul aug sep sept
    oct nov dec

    el la los las un una uno unos unas de del al en por para con y e o u entre durante desde hasta
    dentro cerca sobre cada todo todos toda todas solo algun alguna alguno algo se le lo mi mis tu
    nos nuestro nuestra nuestros nuestras su sus este esta estos estas es son era fue fueron estan
    estuvo estuvieron estaba hay hubo habido ha han he tiene tienen tienes tengo tenemos tuvo hizo
    va van lleva llevan queda trae sale salen aparece* figura* corresponde pertenece llama* favor
    porfa gracias hola buenos buenas tardes puedes podrias puede quiero quisiera necesito ocupo que
    q quien quienes cual cuales cuando donde cuant* como muestra* mostrar* muestre* ensena* lista*
    dame das da dar darme dime decir* diga* busca* pasame pasas saca* pon ponme dibuja* ver veo abre
    manda* envia* cuenta cuentame consulta export* numero cantidad total totales conteo recuento
    suma promedio media mayor menor mas menos maxim* desglos* agrupad* nombre* tipo* dato* detalle*
    ficha informacion registr* detect* reportad* conocid* cargad* guardad* subi* disponible*
    resultado* fuente* proveedor* enlace mapa pagina tabla grafic* archivo* fichero* fila* columna*
    tamano distint* diferente* dos tres cuatro cinco seis siete ocho nueve diez doce quince veinte
    treinta primer* ultim* pasad* anterior reciente* actual* ahora hoy ayer anteayer antier anoche
    noche manana tarde madrugada mediodia hace hora* fecha* minuto* dia dias diari* semana* quincena
    mes meses mensual* trimestre ano anos fin inicio empez* comenz* termin* duro duracion ocurri*
    lunes martes miercoles jueves viernes sabado domingo enero tenido tuvieron teneis vez llegan
    punto cae semestre identificador palabra contenga* estandar reporto oficial porfavor mostra*
    llamen mensajes interes completo completa febrero marzo abril mayo junio julio agosto septiembre
    setiembre octubre noviembre diciembre
""")
