// The report's layout. Its data comes from scanner/workflows/reporting.py and signout.py.
#let report = json(bytes(sys.inputs.report))
#let part(name) = report.at(name, default: none)
#let (case, finding, result) = (report.case, part("finding"), part("result"))
#let simulated = result != none and result.simulated

#let (ink, muted, rule, alarm) = (rgb("#16202b"), rgb("#566270"), rgb("#c9d0d8"), rgb("#b3261e"))
#let scripts = (
  "Arabic Armenian Bengali Devanagari Ethiopic Georgian Gujarati Gurmukhi Hebrew Kannada Khmer"
    + " Lao Malayalam Myanmar Oriya Sinhala Tamil Telugu Thai"
).split()
#let fonts = ("Noto Sans", ..scripts.map(name => "Noto Sans " + name), "Noto Sans CJK SC")

// Isolated, so that a right-to-left name cannot reorder the dates and numbers beside it.
#let typed(value) = if value in (none, "") { text(muted)[—] } else {
  value.split("\n").map(line => "\u{2068}" + line + "\u{2069}").join(linebreak())
}
#let moment(iso) = iso.slice(0, 10) + " " + iso.slice(11, 16) + " (UTC" + iso.slice(-6) + ")"
#let count(number) = str(number).rev().clusters().chunks(3).map(array.join).join(",").rev()
#let fixed(number, digits) = {
  let (whole, ..rest) = str(calc.round(number, digits: digits)).split(".")
  whole + "." + (rest.at(0, default: "") + "0" * digits).slice(0, digits)
}
#let entries(..rows) = grid(
  columns: (36mm, 1fr),
  row-gutter: 7pt,
  ..rows.pos().filter(row => row != none).map(((name, value)) => (text(muted, name), value)).flatten(),
)
#let if-given(name, value) = if value != "" { (name, typed(value)) }
#let warning(body) = block(
  width: 100%, inset: 8pt, stroke: 1.2pt + alarm, text(alarm, weight: "bold", body),
)

#set document(title: "Cervical cytology report", date: auto)
#set text(font: fonts, size: 9pt, fill: ink)
#set page(
  paper: "a4",
  margin: (x: 18mm, top: 22mm, bottom: 22mm),
  header: context if here().page() > 1 {
    let identifiers = (case.patient_name, case.patient_id, case.birth_date, report.slide)
    text(8pt, muted, identifiers.filter(value => value != none).map(typed).join(" · "))
  },
  footer: context text(7.5pt, muted)[
    For research and teaching only. papscan is not a certified medical device.
    #h(1fr) Page #counter(page).display("1 of 1", both: true)
  ],
  foreground: if simulated or finding == none {
    let word = if simulated { "SIMULATED" } else { "NOT SIGNED" }
    rotate(-35deg, text(80pt, alarm.transparentize(88%), weight: "bold", word))
  },
)
#show heading: it => block(
  width: 100%, above: 13pt, below: 7pt, inset: (bottom: 4pt), stroke: (bottom: 0.5pt + rule),
  text(10pt, weight: "bold", it.body),
)

#grid(
  columns: (1fr, 1fr),
  [
    #text(16pt, weight: "bold")[Cervical cytology report]

    #if finding == none [Not signed] else if report.version == 1 [Final, version 1] else [
      *Amended*, version #report.version
    ]
  ],
  if report.lab.name != "" { align(right)[*#typed(report.lab.name)* \ #typed(report.lab.address)] },
)

#if simulated { warning[Simulated slide. This report is for practice and concerns no patient.] }
#if finding == none {
  warning[Not signed out. These are the machine's findings alone, and they are no diagnosis.]
} else if report.version < report.newest_version {
  warning[Superseded by version #report.newest_version.]
} else if report.needs_amendment != none {
  warning[Marked for amendment. #report.needs_amendment]
}
#if part("font_missing") != none {
  warning[Some characters show as boxes. Install a font for their script, and print this again.]
}

= Patient and specimen
#grid(
  columns: (3fr, 2fr),
  column-gutter: 6mm,
  entries(
    ("Patient", strong(typed(case.patient_name))),
    ("Birth date", typed(case.birth_date)),
    ("Patient ID", typed(case.patient_id)),
  ),
  entries(
    ("Accession", typed(case.accession)),
    ("Slide", typed(report.slide)),
    ("Specimen", typed(if finding != none { finding.specimen })),
  ),
)
#if case.history != none { entries(("History", typed(case.history))) }

#if finding != none [
  = Pathologist's findings
  #entries(
    ("Interpretation", text(11pt, weight: "bold", {
      if finding.category == none [None: see adequacy] else { report.wording.at(finding.category) }
    })),
    ("Adequacy", report.wording.at(finding.adequacy)),
    if-given(if finding.category == none { "Reason" } else { "Quality notes" }, finding.adequacy_note),
    if finding.transformation_zone != none {
      ("Transformation zone", if finding.transformation_zone [Present] else [Absent])
    },
    if-given("Other findings", finding.other_findings),
    if-given("Comment", finding.comment),
    if-given("Reason for amending", finding.amendment_reason),
    ("Examined", typed(finding.examined.map(word => report.wording.at(word)).join(", "))),
    ("Signed by", [*#typed(report.signer)*, #moment(report.signed_at)]),
  )
]

#if result == none [
  = Machine's findings
  No scan was used for this report.
] else [
  #let source = report.provenance
  = Scan quality
  #entries(
    ("Status", [
      #text(if result.status == "complete" { ink } else { alarm }, weight: "bold", result.status),
      with #result.tiles_done of #result.tiles_planned tiles.
      #result.notes.map(typed).join(" ")
    ]),
    ("Scanned", [#moment(result.scanned_at), #typed(source.instrument)]),
  )

  = Machine's findings (a ranking, not a diagnosis)
  #entries(
    ("Counts", [
      About #count(result.epithelial) epithelial cells among #count(result.cells) objects (an
      estimate); #count(result.flagged) flagged. Priority #fixed(result.priority, 2), from 0 to 1.
    ]),
    if "obscured_share" in result.details {
      ("Obscured", [About #calc.round(100 * result.details.obscured_share)% by leukocytes.])
    },
    if source.model != none {
      ("Model", [
        #typed(source.model) (SHA-256 #source.model_sha256.slice(0, 12)), #upper(source.stain.first())#source.stain.slice(1) stain;
        papscan #source.software_version, run #result.run
      ])
    },
    ("Not assessed", [Glandular lesions, organisms and the transformation zone.]),
  )

  #let figure-of((cell, jpeg)) = block(breakable: false, {
    set text(7pt)
    set par(leading: 0.45em)
    if jpeg.len() > 0 { image(bytes(jpeg), width: 100%) } else {
      square(width: 100%, stroke: alarm, align(center + horizon, text(alarm)[Tile missing]))
    }
    v(-5pt)
    text(muted, if cell.score == none [Marked by hand] else [
      #fixed(cell.score, 2) · #calc.round(cell.area_um2) µm²
      #if cell.dna_index != none [· DI #fixed(cell.dna_index, 1)]
    ])
    if cell.verdict != none [\ *#cell.verdict.replace("-", " ") #cell.grade*]
    if cell.other_scan [\ from another scan]
  })
  #if report.cells.len() > 0 {
    block(breakable: false, above: 13pt)[
      = Top cells
      #grid(columns: (1fr,) * 6, gutter: 6pt, ..report.cells.zip(report.pictures).map(figure-of))
      #text(7.5pt, muted)[
        Each picture is #report.picture_um µm wide. In grey, the machine's score and the nuclear
        area; in bold, a person's verdict.
        #if report.verdict_counts.len() > 0 [
          Verdicts on the whole slide:
          #report.verdict_counts.pairs().map(((word, n)) => [#n #word.replace("-", " ")]).join(", ").
        ]
      ]
    ]
  }
]
