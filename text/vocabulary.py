"""Function words and negations by language, for `words.py`.

Published stop lists also hold numbers, "before" and "after", on which questions about videos turn. These
hold only articles, pronouns, auxiliaries, question words and the commonest prepositions.
"""

import re

FUNCTION_WORDS = {
    "en": """a an the and or but of to in on at by for from with as into onto is are was were be been being
        do does did has have had it its he she they him her them his their this that these those there
        what which who how why when while will would s t""",
    "es": """el la los las un una unos unas y e o u pero de del a al en por para con como es son era eran fue
        ser está están estaba ha han había hay lo le les se su sus él ella ellos ellas este esta estos estas
        ese esa eso que qué cuál quién cómo cuando cuándo mientras""",
    "pt": """o a os as um uma e ou mas de do da dos das em no na nos nas ao à por pelo pela para com como é
        são era foi ser está estão tem há ele ela eles elas se seu sua este esta esse essa isso que qual quem
        quando enquanto""",
    "fr": """le la les l un une des du de d et ou mais à au aux en dans sur par pour avec comme est sont était
        être a ont avait il elle ils elles se s sa son ses leur leurs ce c cet cette ces y t que qu qui quoi
        quel quelle comment pourquoi quand lorsque""",
    "it": """il lo la i gli le l un uno una e o ma di del della dei delle a al alla da dal in nel nella su sul
        per con come è sono era essere ha hanno lui lei loro si suo sua questo questa quello che chi cosa
        quale perché quando mentre""",
    "de": """der die das den dem des ein eine einen einem einer eines und oder aber von vom zu zum zur in im
        an am auf bei für aus mit als ist sind war waren sein wird werden hat haben hatte er sie es ihn ihm
        ihr ihre seine sich dieser diese dieses dass was wer welche welcher welches wie warum wann wenn
        während""",
    "nl": """de het een en of maar van naar in op aan bij voor uit met als is zijn was waren wordt heeft
        hebben hij zij ze hem haar hun dit dat deze die er wat wie welke hoe waarom wanneer terwijl""",
    "id": """yang dan atau tetapi di ke dari pada untuk dengan oleh sebagai adalah sedang telah akan dia ia
        mereka ini itu apa siapa bagaimana mengapa kapan ketika saat""",
    "vi": "và hoặc nhưng của ở trong cho với là đã đang sẽ các những này đó gì nào khi thì được",
    "tr": "bir ve veya ama ile için gibi bu şu o onlar onun ne kim hangi nasıl neden mi mı mu mü da de",
    "ru": """и а или но в во на с со к у о об из от по за для как это этот эта эти тот он она оно они его её
        ее их ему ей был была было были есть будет что кто какой какая какое какие почему когда пока ли же""",
    "ar": """في من إلى الى على عن مع و أو او لكن هو هي هم هذا هذه ذلك تلك الذي التي الذين كان كانت يكون أن ان
        إن قد ماذا أي كيف لماذا متى هل عندما بينما""",
    "hi": """का की के को में से पर ने और या लेकिन है हैं था थी थे हो यह वह ये वे इस उस उसका उसकी उसके क्या कौन
        कैसे क्यों कब जब रहा रही रहे लिए""",
    "zh": """的 地 得 了 着 著 过 過 是 在 和 与 與 或 但 但是 把 被 从 從 对 對 给 給 向 为 為 他 她
        它 他们 他們 她们 它们 他的 她的 这 這 那 这个 這個 那个 那個 这些 那些 个 個 一个 一個 什么
        什麼 哪 哪个 哪個 谁 誰 怎么 怎麼 如何 为什么 為什麼 当 當 时 時 时候 時候 吗 嗎 呢 吧 就 都 也
        会 會 正在""",
    # Endings of one or two kana are left out by rule.
    "ja": "彼 彼女 彼ら 何 誰 時 について ました でした ている ています していた している しています",
    "ko": """그 그는 그가 그녀 그녀는 그녀가 그들 이 저 것 것은 그리고 또는 하지만 무엇 무엇을 누가
        어떤 어떻게 왜 언제 때 있다 있는""",
    "th": """ที่ ของ และ หรือ แต่ ใน บน กับ จาก ให้ เป็น คือ อยู่ ได้ จะ กำลัง เขา เธอ มัน นี้ นั้น อะไร ใคร ไหน ที่ไหน
        ทำไม อย่างไร เมื่อ ขณะ การ ว่า""",
}
NEGATIONS = {
    "en": "no not never nothing nobody neither",
    "es": "no nunca jamás nada nadie ni ningún ninguno ninguna tampoco",
    "pt": "não nunca jamais nada ninguém nem nenhum nenhuma",
    "fr": "ne n pas non jamais rien ni aucun aucune",
    "it": "no non mai niente nulla nessun nessuno nessuna né",
    "de": "nicht nein nie niemals nichts niemand weder kein keine keinen keinem keiner keines",
    "nl": "niet nee nooit niets niemand geen noch",
    "pl": "nie nigdy nic nikt ani żaden żadna",
    "id": "tidak tak bukan belum",
    "vi": "không chẳng chưa",
    "tr": "değil yok hayır hiç hiçbir asla",
    "ru": "не нет ни никогда ничего ничто никто",
    "ar": "لا ولا لم ولم لن ليس ليست أبدا",
    "hi": "नहीं न मत",
    "ko": "안 못",
}
# Where a negation is a part of a word. 不久 (soon), 不同 (different), 少ない (few) and so on deny nothing.
NEGATIONS_IN_WORDS = re.compile(
    r"(?<![对對差])不(?![久同断斷停过過仅僅但错錯少安满滿锈鏽起多思])|(?<![淹沉埋出])[没沒]"
    r"|[无無](?:法|人(?![机機])|任何|一|声|聲)|[从從并並尚]未|[并並]非"
    r"|(?<![少危汚])な(?:い|かっ)|ません|않|없|아니|아닙|못[하했한]|ไม่"
)
# These mean something else in English or in another language above, so they count only in their own.
AMBIGUOUS = """al am bei c come con d da dan das den di die dit do dos e em era er est ha hat hay hem i ia il
    im in ke kim l lei les lo ma mai met mi mu n na ne nic no noch non nos o op os par per pour sa se ses si
    son su sue sur tak tem u um van war y yang"""
