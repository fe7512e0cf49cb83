# Public P300 recordings. docs/manifest.md describes every key.
# Paths are relative to --data-dir. Only akimpech-epochs is downloaded for you.
default_dataset: akimpech-epochs

datasets:
  # The original recordings of the paper's database: its 3780 labelled flashes for each subject.
  akimpech:
    credit: Ledesma-Ramirez, Bojorges-Valdez, Yanez-Suarez, Saavedra, Bougrain and Gentiletti (2010)
    obtain: >-
      Get the BCI2000 files from akimpech.izt.uam.mx/p300db, unpack them so that there is a
      DIR/P300db/ACS/ACS001/ACSS001R01.dat, and pass --data-dir DIR.
    files: "P300db/{subject}/{subject}{session}/{subject}S{session}R{run}.dat"
    runs: [001/01, 001/02, 001/03, 002/01]  # session 003 is free spelling
    channel_names: &akimpech_channels [Fz, C3, Cz, C4, P3, Pz, P4, PO7, PO8, Oz]
    speller:
      matrix: &matrix [ABCDEF, GHIJKL, MNOPQR, STUVWX, YZ1234, 56789_]

  bci2000:
    credit: Loic Botrel
    obtain: Save the BCI2000 sample of github.com/lokinou/p3k_offline_analysis as DIR/bci2000/speller.dat, and pass --data-dir DIR.
    files: bci2000/{subject}.dat

  openvibe:
    credit: Loic Botrel
    obtain: Save the OpenViBE sample of github.com/lokinou/p3k_offline_analysis as DIR/openvibe/speller.gdf, and pass --data-dir DIR.
    files: openvibe/{subject}.gdf
    events:
      flash: [32779]
      target: [33285]
      nontarget: [33286]
      codes: [33025, 33026, 33027, 33028, 33029, 33030, 33031, 33032, 33033, 33034, 33035, 33036, 33037, 33038]
    speller:
      shape: [7, 7]  # the file does not say which letters were shown

  gtec:
    credit: g.tec (BR41N.IO)
    obtain: Copy p300_datasets of github.com/FrandyRUC/Hackathon-23Spring-P300-Speller-DA to DIR/gtec, and pass --data-dir DIR.
    files: gtec/{subject}.mat
    unit: uV
    channel_names: [Fz, C3, Cz, C4, Pz, PO7, Oz, PO8]  # as in gtec-fif
    events: {source: trig, target: [1], nontarget: [-1]}

  gtec-fif:
    credit: g.tec (BR41N.IO)
    obtain: Copy R_S1.fif of github.com/esbenkc/P300-Tweaks to DIR/gtec-fif, and pass --data-dir DIR.
    files: gtec-fif/R_{subject}.fif
    unit: uV
    events: {target: [1], nontarget: [2]}

  bci-competition-2b:
    credit: Wadsworth Center (Schalk and Wolpaw)
    obtain: Copy Data of github.com/RezaSaadatyar/P300-based-EEG-signal-processing to DIR/bci-competition-2b, and pass --data-dir DIR.
    files: bci-competition-2b/{subject}0{session}R{run}.mat
    rate_hz: 240
    channel_names: [
      FC5, FC3, FC1, FCz, FC2, FC4, FC6, C5, C3, C1, Cz, C2, C4, C6, CP5, CP3, CP1, CPz, CP2, CP4, CP6,
      Fp1, Fpz, Fp2, AF7, AF3, AFz, AF4, AF8, F7, F5, F3, F1, Fz, F2, F4, F6, F8, FT7, FT8, T7, T8, T9, T10,
      TP7, TP8, P7, P5, P3, P1, Pz, P2, P4, P6, P8, PO7, PO3, POz, PO4, PO8, O1, Oz, O2, Iz]
    speller: {matrix: *matrix, first: columns}

  guess-the-number:
    credit: Moucek, Vareka and colleagues, University of West Bohemia
    obtain: Put the BrainVision files of the Guess the Number experiment in DIR/guess-the-number, and pass --data-dir DIR.
    files: guess-the-number/{subject}.vhdr
    events:
      codes: [S  1, S  2, S  3, S  4, S  5, S  6, S  7, S  8, S  9]
    speller:
      items: [1, 2, 3, 4, 5, 6, 7, 8, 9]
    subjects:  # the number that each one thought of
      gtn01: {events: {target: [S  1]}}
      gtn02: {events: {target: [S  8]}}

  muse:
    credit: Alexandre Barachant
    obtain: Save the visual P300 runs of github.com/NeuroTechX/eeg-notebooks_v0.1 as DIR/muse/subject1/session1/run1.csv and so on, and pass --data-dir DIR.
    files: muse/subject{subject}/session{session}/run{run}.csv
    unit: uV
    events: {source: Marker, target: [2], nontarget: [1]}

  # Seven commands, one in each flash. Each file has 14 blocks, and in half of them the user is idle.
  shaabani:
    credit: Kh-Shaabani (github.com/Kh-Shaabani/Real-time-P300-BCI)
    obtain: Save the runs of github.com/Kh-Shaabani/Real-time-P300-BCI as DIR/shaabani/A/1/run1.mat (subject, day, run) and so on, and pass --data-dir DIR.
    files: "shaabani/{subject}/{session}/run{run}.mat"
    rate_hz: 256
    channel_names: [Fz, Cz, P3, Pz, P4, PO7, PO8, Oz]

  guger2009:
    credit: Guger and colleagues (2009), BNCI Horizon 003-2015
    obtain: Save s6.mat and the other subjects of BNCI Horizon's 003-2015 (also in github.com/marszzibros/BCI-lab) in DIR/guger2009, and pass --data-dir DIR.
    files: "guger2009/{subject}.mat"
    signal: [train, test]
    rate_hz: 256
    channel_names: [time, Fz, Cz, P3, Pz, P4, PO7, Oz, PO8, code, label]
    events: {codes: code, labels: label}
    speller: {matrix: *matrix, first: columns}  # the words show only that the first four rows are right

  openvibe-ov:
    credit: Victoria Peterson
    obtain: Save the P300 training run of github.com/vpeterson/OV-OBCI as DIR/openvibe-ov/p300-train.ov, and pass --data-dir DIR.
    files: openvibe-ov/p300-train.ov
    events: {flash: 32779, target: 33285, nontarget: 33286}

  bids-openbci:
    credit: owenanderson12 (github.com/owenanderson12/P300_Test)
    obtain: Copy the BIDS folder of github.com/owenanderson12/P300_Test to DIR/bids-openbci, and pass --data-dir DIR.
    bids: {folder: bids-openbci}
    events: {target: Marker/1.0, nontarget: Marker/0.0}

  # For its format only: its inputs seem open, but for a light sensor on the first, and its AUC is chance.
  unicorn-xdf:
    credit: lnadi17 (github.com/lnadi17/visual-evoked-potentials)
    obtain: Save an oddball recording of github.com/lnadi17/visual-evoked-potentials as DIR/unicorn-xdf/oddball.xdf, and pass --data-dir DIR.
    files: unicorn-xdf/oddball.xdf
    events: {target: oddball, nontarget: standard}

  # The paper's 25 subjects as filtered, decimated epochs: one file for each letter.
  akimpech-epochs:
    credit: >-
      Recorded by Ledesma-Ramirez, Bojorges-Valdez, Yanez-Suarez, Saavedra, Bougrain and Gentiletti (2010);
      epoched by Kha Vo (IEEE TNSRE 26(4), 2018)
    files: akimpech-epochs/TrainCharacters/{subject}_char{run}.mat
    signal: x
    rate_hz: 21.333333333333332  # 256 / 12
    unit: counts
    channel_names: *akimpech_channels
    epochs: {axes: channels-times, flash_interval_s: 0.1875}
    events: {source: y, target: [1], nontarget: [-1], codes: code}
    speller: {matrix: *matrix}
    download:
      url: https://raw.githubusercontent.com/voanhkha/Subject-Independent-ERP-based-BCI/5be0e0e7fff875cdb75eeb5cba9cd3255361e669/TrainCharacters
      folder: akimpech-epochs/TrainCharacters
      sha256:
        ACS_char1.mat: e6f3a3f06e8a0b11a66f50742146ef1a1064621410a957c035286be9504e129e
        ACS_char2.mat: 2060fd0df01daff7d8564ece3e8d5363cf1983efd1a356c9682fa28e24b8a9c8
        ACS_char3.mat: 4d325a6fa541a83aa9d774fd90c7c63dd400bb9e586a172e188aa7a63cf3805b
        ACS_char4.mat: a5853298c2bfb665dd55c61f38d970e5a300ddab558e30873fbb1441b2ee44a8
        ACS_char5.mat: f447f959752404e3f0c85d621bc759d930724a47f11f55ff5bd7895806eb1350
        ACS_char6.mat: 9188341098da7fa470c861434aa315ffd39636e9a5b92bf703851868162ea1b0
        ACS_char7.mat: 42b7d5251a3e24ee99dce6334e20bb012133cb8ec70ae86414d9feff2d2756d9
        ACS_char8.mat: 4d86c96e1f21f4669b9197dce4e62030a21829cf1f947071cd5ea874a109d04e
        ACS_char9.mat: ed654ee7efdf826ef55fac90a19e13f734447d976396c00cabeff0c54e4abd44
        ACS_char10.mat: 4066f21f2d8ae9566e2e22fd06ca3afbe79b77818b5b0586592b2be5f14c990e
        ACS_char11.mat: 1cfc1e7456b26608ae322e244db17670cdac56b2a68cfa1ce2d0a27cdafd7b33
        ACS_char12.mat: 9ff976dc90e26736718e88f4f24107732d1736c585adee6377874a4442f8e2bf
        ACS_char13.mat: 07e8dcbb8975703666734c80dab6d213ed98b2676e284f80691efb9a811c1133
        ACS_char14.mat: c679a3caef7ef32a6f51bdd2de9e5e44c73e99501e72303f62553438b5e33f8e
        ACS_char15.mat: cf94fe4a86ce41935405951f66a88c5e9a07c1e68189cbb318371f984e934aa9
        ACS_char16.mat: 02d02b465f40537a095bd0073681c5504bc0b0717c7bd48f4bacacee8ba0a673
        APM_char1.mat: e0128babbad1a312b8b3d23898db01517f4124fd18ad4c41f431ff27dc62f3fd
        APM_char2.mat: cb1aac230adfb213fe99de7a8a81414dfab6637193666a8602a84eb232744ee8
        APM_char3.mat: 831c9c41dfe2d2855edfc780971bcc5845b6e0ab9fa81ca9ec3b934b2def6a6f
        APM_char4.mat: f92e16fdca2449a6df12cd82c6216fe3ea3d5347ba7f88211668726e4e515afc
        APM_char5.mat: 41cef810e117b0fdd72c46f357a842ec0a358e673fcd301ebe408cda9c9e3f79
        APM_char6.mat: 039a0b5bb715975d263729e9e18f336cc5adfdc06f6fa581269f53fba44f4ed5
        APM_char7.mat: 3157631d4d6671e7c351001c6bf05f7808ca1eddec5de422cf3bae5c65295863
        APM_char8.mat: 115ef3c1cb541b72545ff3f75f13b62500a5ce07599dcca815f265e3585ca028
        APM_char9.mat: 53eaeef9e133a86b08e2f023d03a92f73927ab98918a61a2e23f186dbc9bd759
        APM_char10.mat: 91be46d0b8426096da6ec6034c5a043a3e6a9f39ef7b4bea7d0bdede1bef80b7
        APM_char11.mat: 33319dd879d3d4e65ee62a96109dd8f2a1c18f8ea7d90073141eef4d1790afec
        APM_char12.mat: 0401b1ac8c4fbb22a4f25518aba615ba89a2cceb3fee81cc2249bac4c5e955d5
        APM_char13.mat: 6888b2bbe2d14d7dcea12a2d818560a0a70fa71f1dc5cb8591dbeca118b5ddee
        APM_char14.mat: a5e1b0b75692b2fef73f3cb438c56326bd1715b591b2be49095e072d0572f7f0
        APM_char15.mat: 5e15358ac4aa4f81eb7382279e312501850e22ea77fe8b0ddc3579c1e2775de1
        APM_char16.mat: 2a6074ccbf656629ef2e2c3dd6d24431650ed3c31e24ba4b8d3d818d30d7cdda
        ASG_char1.mat: d2f265886ad5de7ce7e3487800dc5f48f450d7d48a435162bdcc1610b3c9d4dd
        ASG_char2.mat: 86edfc70aaab3515c6f02fb3836e11c557154c51495e6354199783c7839514c7
        ASG_char3.mat: 8c192c3f37ee8568618e7413998c27da21ad40cfadf910dffcf7fc2d742e5244
        ASG_char4.mat: f0dbd24baed9b19cfb27e2ce6665c34b548fa63c2b512034f3cb7b616e2ce6f5
        ASG_char5.mat: dc08ef96f1ea685d6407049b09f253bc935441c819ff6cd41093c01cadbdf506
        ASG_char6.mat: fc977ae500a2471b34ef66096fc7664645ef7340c97161da8ac547089988ff92
        ASG_char7.mat: 4b5bb9485d1ff0e66c0b780212c92c9d2e0cf6422924c06adef896ec13b92520
        ASG_char8.mat: 66c17f8ba981b6cb09aaf87e15520cde5f422bafea1775340817ef785b99a737
        ASG_char9.mat: 8deec3f6526fb0fe4719905f3e7f3455f32ed249ee56816771d35f0e5c607233
        ASG_char10.mat: 39cfd9bb75031272a18f9794d4b88750820a49e7c1965d3d6df568d0028cf8f8
        ASG_char11.mat: f659273976981d7e9e7c9f2a8ab107f50ba3129d86950b1588e7d57c2d0e3bf6
        ASG_char12.mat: 3ca8e1d98d31d09dfe565ffd4eeee2a67f1e1562e8e9ca53e44e8addc7f62319
        ASG_char13.mat: e7292d127bf2302a49f56445c7b16ab875cd73a18f40f5035c621451c6e3d1ee
        ASG_char14.mat: f4428314d4939c12f3eaaf09a671033d01975f3bb199d39827bb8e96dca54472
        ASG_char15.mat: c5a35538ce6855d99afd31b944019f692282d7ca3c170a7b971aa2ab6cd89755
        ASG_char16.mat: dbac5c2c712317d79ff4fbcbf7ae135217a45b39dc3ef1437e6cdc756717c59b
        ASR_char1.mat: 7e6a1870fcce672efdaae813d1233870010dd11142b0f7a394a8892a492d0475
        ASR_char2.mat: 57aa5efde1782c1ce95470d7cb2e1d1fdf60dac81c099539dd181588fb3aea1b
        ASR_char3.mat: 491953ee8c105c27db4ceeff1b0bf0194afe2ab5a52051f077e2b1a68e2c5023
        ASR_char4.mat: 2e633b9997cfd2d68f5c7103aa25ef30c92cb0d8e459992dd57de4a45a270ac1
        ASR_char5.mat: d091ef4caa259688cebe5d3a3aa29d993b4bf27e76c22045fcab495b5a120668
        ASR_char6.mat: 8f26ca5d05bfd2bfafdef1c3e0e03a1b3702e4fa69f1f8c3ca30e8b7a470fdd9
        ASR_char7.mat: 16d3818e0304b138040f35f69fe4c7c85b6c07268f3a8b112ef8851084f7a560
        ASR_char8.mat: afeca892fc6c424cbcee79a1bcb3a95eb8af46e6817a735d67e0634064c5d7f2
        ASR_char9.mat: 3a39ce8224eba0f836ae048154e17cabe8bbe4bbad0dcb86f66c1fc807ff9aa1
        ASR_char10.mat: 9927be91205a05fe6e13d95e5c27854caf17928e2c8dd8d97e58379ae3a227d8
        ASR_char11.mat: 326454bef126c0e2e651d11311e8ecffb72f1a4b8d4deb5fa365a98ea053c253
        ASR_char12.mat: eda2cd01d44acd3770015bcf3e65b210bff01e4947634a5c26c3872c2819ea45
        ASR_char13.mat: 9bbddbe0feb9c3e29968e46886d310af50c381d704ee1e946512b9b874983588
        ASR_char14.mat: 1afb0f77868cfa1286844083aed2f6d49f2fae713354baa8781b968e78d7e2fb
        ASR_char15.mat: 24dd8ddabc545bed10d584768b5a959dc1bd34a609ec2a9aae7d0b5923a5ed95
        ASR_char16.mat: 9be894f85ff159680885d951bd33f273785630216ce501b0bdea190101b9e704
        CLL_char1.mat: 8a8d3d4c7754f8a2057f4820189e6366252591b0f9f73f027f1e17386aadd3a0
        CLL_char2.mat: 603e9a09fda7cd3a54ebf84c7cf5830d1eab8821f7af9718d2c7d50f52586a76
        CLL_char3.mat: ea08e2834a0922f6595c40b27e4c9cab471b39aef0b6e10481f2413c95970a90
        CLL_char4.mat: 6925b8b371dab9a2af37548ad0a2101226ae1b75c53c4b372bad388899bf4c35
        CLL_char5.mat: 7549853f93f1507819fa06816d26dbabc3a75efc6144613fa4551f64a3256b58
        CLL_char6.mat: b20f8de2bb28620744cbc8435bfacf62b782edeb92b21c8eab6d9254241976b1
        CLL_char7.mat: 32b3eea416a5dab89e4d62547c89d62887da42f15d1d23938087efe534defb11
        CLL_char8.mat: 092d9c91d7e0a7a68a20689b0cebbe6f9a2cb954b5220d761aa94339e88b0083
        CLL_char9.mat: c746f47cebb64d3d47dd7f46e8d646faff327f93bb0bdd364e9643bcd685d6bb
        CLL_char10.mat: 45f7a8865a3a83abe8f7da0674b5f42a221c877f122e3618544d250d1af5d858
        CLL_char11.mat: f3cf08aeffb18078ec8d9a0821c093e67982c25782fc46f0432d9cd560e7a4be
        CLL_char12.mat: 396d09fd1f48c0195b792f4fb83387572abfc7cfebea3e12b618b80d10152964
        CLL_char13.mat: 5affbf86e205dc2769aff26a844bb75b4cfb62a72e9605721d0f50a3ab5e2bfb
        CLL_char14.mat: e4b0ed78984fb6187f9ecaf7dd270f32697492adb40b94469192b69d9c60795a
        CLL_char15.mat: 02f3fdaad83a2659040d05488e1c11bf0afa042d2ce7bfc154969803edbe9783
        CLL_char16.mat: c97a6a68c77d876387d372958b43ef46daeeeba2cf47bf78bc501ea80385fcfc
        DCM_char1.mat: 53da4831416732676176df3d52fc3799f4504bf0f7a23cde8301ebed1821cfd9
        DCM_char2.mat: f17a1d47dcba978a8933243754da76e7ce810839f2691865cedc3c6ba540816d
        DCM_char3.mat: aaa45fac065013423406fa189ccf5701c3388b87151a3051f157227d06e43cba
        DCM_char4.mat: 13f7d017c25907bb43ee085ac5fdf3b16d4ba6b25d0382a2a61d70265d257f0b
        DCM_char5.mat: 6f959bb3563ed315ce4112c93c960d1814c19e81a33672e27aadafd9928c370f
        DCM_char6.mat: 19e5e873487e19bf89b6d6d9e0c80d1f345f414507fa6e1d170b5283fdfd1dc4
        DCM_char7.mat: 7888dabf32c226c4d4c3e316f06038ae94ae0c5d55469bb5c31f9782495450e9
        DCM_char8.mat: 77d915d6d53f5917063242e51bfcba5474bdb9883708412e238d704afe22dd5b
        DCM_char9.mat: 865b0ce997050c1566c1afd15ae8a4eb59e1c71f5b6d7f23cb4d5227af1d2434
        DCM_char10.mat: 78ef55d82d82271af31447d3d6e1b9c311628a67a7a69afbd954b0ca7bdcdf16
        DCM_char11.mat: 02efe867ff535e65549e191b37513d76eda73c16253214bb899e950c79c9e1c4
        DCM_char12.mat: 89025526e875c6ad57d5655f2428bb8a0eae12056cb669e72cc9c1ec1357e62a
        DCM_char13.mat: ead902c083632578f1253fcd6c52c147135a0acd66f191ace96345c71db519eb
        DCM_char14.mat: c5414b73a9dcac7e76494c1e397fca8e2ac66da8d4e1ad1c43d75ca138751328
        DCM_char15.mat: 08726e3b29b0b057ab0c33d98e69d4894a93711c9b1fe64f04244a73cf6504bc
        DCM_char16.mat: 0c93f7780142cb3ce4d112d22fc0bb9293cf2a5275dc257ff815d00aebfeba02
        DLP_char1.mat: fcafa4820271958a29e3ecea168d49b47a9eb9f897f2feee98d7299db5f7494e
        DLP_char10.mat: 28488b33dfd1ba6b9e71d5dd206f80862e2e6c82ea48736a9944eb2da6293717
        DLP_char11.mat: 30ec39edc4d4d1db37d86f7d372a79b56fcac47f162dc2186dec3d7b21b88667
        DLP_char12.mat: a5cacab27a75fb2e569edd9c0ecbad287529079e94614b89fff561dee4e9f506
        DLP_char13.mat: 8a91156d6d5e09d50c7fa53efe1ec32cb1a5989f88b140d513631f9de61c228f
        DLP_char14.mat: 515e3cf8cb86f4f2056f085a0c2e3ac670f7a4b18200ee2e834d775c8c7f8c76
        DLP_char15.mat: 6eaabcce6c43037879bc061e697c79c5dbbb6cc7dc468708d79f4c0f5008bc78
        DLP_char16.mat: 41cf1af38cbbf7ed0015b2d233c44a94c5d65fb78074524c2b764a5bb81bec4e
        DMA_char1.mat: fade3845c772f2890ef542689a02da6c2f33df75ab4a3350a04cb6a1c170e843
        DMA_char2.mat: 33c9dc11355e5f1d0a8cd81aece8a7319f933db237ee4a20f9069ce7030d9e3c
        DMA_char3.mat: 4964a3d85fb56a2d5b7ab3a244c764af146e9bcbb690ac01790f9640e56dd2b3
        DMA_char4.mat: c5c491bb5a59c74c5d4d36814ebd4083815ed09e88ea2b45f871b8ed0395db83
        DMA_char5.mat: 5f50563b5a9bcce9e9f58412024fca41259cbf665bcbdf854d472075aa400653
        DMA_char6.mat: 8c14968807a685f29d00d093dc981026af44ef485bfb9095b964568d07742acf
        DMA_char7.mat: c0ee57bc880035398096d58e39cd2ee570b658aace4e0a45d9be88048f3c488e
        DMA_char8.mat: 4013256a62841a963decf022e74ad49cbe3674c2b58d833114bb2557096350e0
        DMA_char9.mat: ad17ef867757cc41da819f40d1177116680be74e2210b1444abb975c333bfc30
        DMA_char10.mat: c3b5f422f489752f729e4ac112a95602b950c024cc9dc21dd24e23bd19dc2dcf
        DMA_char11.mat: 4d24768926ce2832ef9361a980440418d8a2ecb32e136f9f49bb7949300e9723
        DMA_char12.mat: 09be0d9f42bebd42a0b4e6bcff9c9398858952c14c9031ca8119fef6c3cea4ae
        DMA_char13.mat: 058a281d07272c1876e40ef389dd0335552f5645490c4e8e5ba3324e839cfa6b
        DMA_char14.mat: 89eb994c3da8dbb28b730326a9d35d22eeacbdbf339834cde1563bffe9331bf1
        DMA_char15.mat: cf64b1057ba2127308c425eb8eab6881ae156c1705160bc4129412d696caf057
        DMA_char16.mat: a6ae15aefb844070898c417716a9fb4248e30350606632753d4d085bfbd035c7
        ELC_char1.mat: 8d044913d9cddfafc86db5ceef1c0a5b5d2f0710725d30794e7e766e16e0d41f
        ELC_char2.mat: 085ae7ac229db60b856049ef7d51f3cac14e6d38ae4015f67cdb7ac8e1791935
        ELC_char3.mat: 0cadd2c59a5fd87c34eddcc4254374372c371f483498151beb343f90c2eb82d3
        ELC_char4.mat: 46221f920a4cac8541621007edbcb1199e7115f5ab16c29a3ee625e0cf1db5f9
        ELC_char5.mat: 37cadfc9ddea7461dcde20d5454f2235dabe1e44294d792239f53ad1b8f2165d
        ELC_char6.mat: ea3273cc6abcdd12ca79a961edbf916cafd299483a465e67066894bedf887f75
        ELC_char7.mat: 9f7947689e192671dc89f11efd1e6ac02687fa9dbac3522a6bb63ebd9e23cde2
        ELC_char8.mat: b6a6e7d50c6adb45c72ba38d8dd0ce9a38f6508389db199ddbd2fbbb236bc867
        ELC_char9.mat: 800995580b076bd08602fc772950c7a6eeb3a0890d5f79e246a4e3caf3f12e59
        ELC_char10.mat: 5c7d72ffab3d5468b6d5c81adb55156566c8b8f41a52923154d0053b4003588c
        ELC_char11.mat: b7247bda1b11bfd5c79af09c4eb004f475e09881ea090b9f11617ba47a4babb5
        ELC_char12.mat: d9ea1180962477b3773f94072f9d464415d456937a696ddc5d3781a895d08c4a
        ELC_char13.mat: 7ab584b2a2426714d7dc6dd58eb4b0723be4296adb88e1cbefd07d5868824d02
        ELC_char14.mat: 6a27fa836a9c630a20b4da77066078fa0c5c822ad65cc92210a75841b7770cbd
        ELC_char15.mat: e02b4f2f7af9f27420211dd741b85245162c6378e90a41a11151a2f8be2aceb7
        ELC_char16.mat: ae004ea38f6006ba7659ff384d4425a0aec2ef9632c5a4da5956c0847ef0af49
        FSZ_char1.mat: 03a9296dbc3e3bc67e691b88ba7a68c73e38efc3e3c97576d2d8cc235b93f2db
        FSZ_char2.mat: 31017528464abcf4e609bbb9bc2ac7a9154c1427a57a7b8df264798eb8d2079c
        FSZ_char3.mat: d486368242c35d4f87eb112bf6defefe40ec97093ea6c2fcc31d1cb5a4234959
        FSZ_char4.mat: e9adc23a3f913f4e10a7a4fc5dee6f9f50f40d4a1bc468f9fea97d0ba25e776b
        FSZ_char5.mat: de757cec846d32c17cb3097816edb6f2faa02bb778a4a14357257dae115ebec5
        FSZ_char6.mat: 4336138085f3f932b3a47cc350605bd31f7065130cb92c6e616a8a539237218c
        FSZ_char7.mat: 53c7d00029324f10f1aad6c1f667c039084a8bcc0f2e8ceddaca6eaf1148a373
        FSZ_char8.mat: 24b1fea276afb7130f5e3fc1df5d94bc96e05d2eda8527b8de79f00013b23ce9
        FSZ_char9.mat: d6d285ee832367191a2c56f6f550ba72436726a9ccc9a5f9befef0e7664fe583
        FSZ_char10.mat: f42deb73794763ef41a886db00945f10601ad88e9364d588b1e2843dd9311b58
        FSZ_char11.mat: f4bbf3f9c84ad92ed0c0e75b48d29be3aa8d2203810428df494ef4f0db4077f1
        FSZ_char12.mat: 9b6527bc27be6a1c992c256fc79525f9c05becce67ec32c0e1119803d57c743e
        FSZ_char13.mat: eb18c720708d41f85c49d8c1bca3a487415df85a4e3758ea88741fafef24e5fa
        FSZ_char14.mat: e06dfdfb6d9382c23b0eda23b5dc63bdfed0c9cb2b88829281d393bb6942705f
        FSZ_char15.mat: 01660bbf0fb61afa59d7e56903ba843ea8ea3f077b391fc23b12ccf9f689bb40
        FSZ_char16.mat: 7ec8cf028de39f75a2cc77d273001acb73c76b17c635fda8ec0aa05f7a77eeb8
        GCE_char1.mat: f71f57e3e74cacdd17ab0ca266aebe881b55a731d8c81b3cd8c51a2c2a2ca722
        GCE_char2.mat: bb96e4517a4ef7aaa39884e1ef88fb66c162805df9aeb60b993dca2afe461b73
        GCE_char3.mat: da1208eb40d589e2915c874a1aa21805383fc054fea4967c3f66709e8416b72e
        GCE_char4.mat: e78a9236a4beed71dfeaeaf3b30bc8b8724085468faa0a75ba430feb2b0cac62
        GCE_char5.mat: 7e3ae81cc2916501c1c9a20a7c0d0e63e60fe964f4aa4d7174955a70fbcfc695
        GCE_char6.mat: 1279cee3e548e9f800b7f44ff0ad7db66b695f80290638fb13ec9d5223c0ad72
        GCE_char7.mat: 17959fed98de3d523b4d69915047afd8675eba698f5d60d8de79a880e4364813
        GCE_char8.mat: be7d4b727b34759fd2e7c0308c7cb5be7e8887ba7d9e41f9a5a2349a545fb14a
        GCE_char9.mat: e4c276745618a2244ecf1a820c13a341c5247f84b9f2343b26a2ba0b3d3749f1
        GCE_char10.mat: da10b7adef341f42999a0d9ffd42987a54b31293b3e98595482b2692a9d7b652
        GCE_char11.mat: 25ac3790c444ec4d2ede90459c6d6f856e723264a79f008ac2fed0373cafe4cd
        GCE_char12.mat: 7576599247d9bba9b70e0dbcdb341ca55243cac94248f463b4a85cdc11e28a3f
        GCE_char13.mat: d3185582358d1a3f48ba476c208483cdb51e575d20e9baf71741ffea3ca0f0ea
        GCE_char14.mat: 9f601f1e5eba40e12a0507c7f5a7db3e97fd98be288bfec1bc574408a54cffe7
        GCE_char15.mat: 66af936d56b0312f7ffe6afd30e7e565dd69b97473fa175ac09bf5fc010a3a71
        GCE_char16.mat: 894059fbd0afd77b109c998fc0d33d06f291c43ccd1faaa81a42fefbced681e6
        ICE_char1.mat: ead17ae2f1b58352f45a897d0566684e9f8dba3065bc9195f0fdca8715b09c55
        ICE_char2.mat: e11905345e836fb2b5d33fb681302c4f8368df21e465ac8f0ba9f91ca4bf8633
        ICE_char3.mat: 828543a1cdca90d3b059e35a316320665ca6da515931a6106991ce37ba5f9fca
        ICE_char4.mat: aa7b7f6217baf29587144745cdfa7e4abd173fc52c20656586e973d067d49361
        ICE_char5.mat: 86134f0e0133c3eda2b1e666c620c36e5509f2b27408df97b665bff715e567a8
        ICE_char6.mat: 5662910e7f8b7889a6d83deef7a45693977343f9c6aa46174c14d2be6534d5df
        ICE_char7.mat: b2a4df75aea32457a94b802f933c0af3e2499684d524a8ed23ee7ce7eeac2c16
        ICE_char8.mat: d542b2dec1e48257de48ba9ba8aa661a9fc779784365f83eb935b0fc5f2a1036
        ICE_char9.mat: d5683dc4f85199acf99c7bc4ce422ab3081d317abc53edd6cff96cfd4761a921
        ICE_char10.mat: 4b7e4dc1b03f468306bd8df32729f4e0488619154e0567ce06d1c906b35c878c
        ICE_char11.mat: c3f97045e6e84a12c2ce7e7c0806afb2ae24013130583a7e6a3f4728b19050a1
        ICE_char12.mat: 1dad78af79b13ce106671b04dc31fc741cc8a415da7457bb691343f32b0e4956
        ICE_char13.mat: 1863384a65e97537cdda338201cd6e33caf3a98fcd4ff2ba228447a4c2817412
        ICE_char14.mat: 422e19bd7dab8e8834a5ee100fbebe3c776d736dc1b4c7a6c4092e798f55970d
        ICE_char15.mat: 42f53cbecba21fe466d8795fe10e35fdbbc65c021d9228ad1df837971aba5865
        ICE_char16.mat: f5048f79998049aab1bbdfbf010316664703fdbe4293f2adbfd92d6b81c5de23
        IZH_char1.mat: c27404a0c405cd9045aac523a062eb51b1c83b23306683cc17116f0f5d7ad78f
        IZH_char2.mat: 346531956df703cdf4ae17713cec376d086bbce0372a55032fc50a8b4d9541eb
        IZH_char3.mat: 957793f6c432dbcb6ba88696880740d539cb09a3909c5523e2227fbf320b68d0
        IZH_char4.mat: 77aa02613338b3ce3616f0a5b5c58cbff222cfd21cafe980dfb6a72c6da67bd1
        IZH_char5.mat: 11f97d912fd6745b70eea2798b98e7604a62e2a074c8e7ff0ac1eb79b86c3d52
        IZH_char6.mat: c3a4638b5fb7c6a7b6bac3ee59d98edb062d70f194d0887cf8e6254c74070331
        IZH_char7.mat: 05e4ca744362628d591d0ab3bc721a5d63f2f2a8747229691c1dfb8dab329f60
        IZH_char8.mat: 72e22be6c9a75456ea4dda6de40674d83f67a9154edbb229ea18f89aa688ebee
        IZH_char9.mat: 7a4695707306b6ed75cfbaee9b501c16a16faae931b68b8dedd28815d24cc25a
        IZH_char10.mat: 2865f069edd08a5ea5c03fbc4844da75fe81a357e6adef822c1aa6f4b4059eb3
        IZH_char11.mat: 4cb84e2306688e280b6b56c994a1bfcfc5d83dfffd1b8b5d9f042c98465636e9
        IZH_char12.mat: 8ab2753940a802ab56895b35b01b49289ccd34624d691ea08ab291a9ceed4dab
        IZH_char13.mat: b83ad9f47629029d61111abd755d1e80429695cd1a19973ec4613968c5ad8288
        IZH_char14.mat: 93f4fd912062922d262b55f49a9b0c5acc0eca45ec1edd8a62d758ae7464a63a
        IZH_char15.mat: 86f301bf10c22ae26c0ecb86a83a2d88430af80c72ff3d310ad8f378cf216aa9
        IZH_char16.mat: c0c81aa3e9144657e82a1c0594b3e3c67aab8c098b12a932fb08e0257611be34
        JCR_char1.mat: 8a3a90a028c53aa50c92304319a1c1e5b0f5aa43f8d01a0878d8c4e64a8b4ee3
        JCR_char2.mat: 4af690e8f1a0459296c497533f3034fc4ceef5dc61fed0383ceb0612ef684730
        JCR_char3.mat: b96cebfeec20bd34683a866067103d32d8aa5af1d3e5a9bf41219f92209d30ac
        JCR_char4.mat: 9fb93053b1d019e3b28f1f658980b4793bdd9156df6622477af892b3bdcde1fe
        JCR_char5.mat: da3c73fd155e2a33bf7146f64c2562d776563d8a5899277e7869a01565844319
        JCR_char6.mat: 009c050f5c02fbc6cc7bb5f8758b84a3b9bed6a7279c49d2306ff7ae7ee1749f
        JCR_char7.mat: 288b5aa97a0c11fffc6ed84959ffe1ad6c3f7ec429d79ba9a0d8d0172fcc2a77
        JCR_char8.mat: 3e30f7f48e2ab9e357020df89a0a74798de0732dcc13961de80d738694e039d2
        JCR_char9.mat: e0150d044b2836e559b245e555a2dda172f3c966644be8f163f0841f8ec77e2a
        JCR_char10.mat: 9535358c69fa0eb62ce2ff7adbba9a2fc23e6d3ea2984c68b08616cb6302e86e
        JCR_char11.mat: 0b114453c9a5d4efbaf5a1bd809c78d76bd58957941224ea7a83cc32206ae4f6
        JCR_char12.mat: 611478061538354f96863ac9b2aedeb91eca335e682c585f8ea41b801def8482
        JCR_char13.mat: c4973a17c4d95d6e7ee5f985377cc3d22e87b7111061b0c1b2edc7574c815007
        JCR_char14.mat: 44fb284e9952ddc305922b121cbbdd4b6dd2d76d8d352b23d999e9628144cb3c
        JCR_char15.mat: c5e5ef580f53fc52e16f598263da9c0e1853deff68d7b26e7eea245f38c7be0f
        JCR_char16.mat: 039217af5c9b94eb9152232e000afcbcaaff020db08b77d7120827b888bbb476
        JLD_char1.mat: 76a0626e727eba7e6f3f58287d811209a25e7cb925b4152f6cc365ed3d498486
        JLD_char2.mat: 0eec7612a31917367a77e7d4f257be5ad5333c6cc019f4e3e60f19c9227b2c2d
        JLD_char3.mat: 7dc98f551442a00bbf957d15bf4017a3eb40ec2b7e2f89f1c626823a94246f25
        JLD_char4.mat: 5f615f4cc840aa24d4c3a0c22f2c252bc836857b767af3a300de193bb8877f2b
        JLD_char5.mat: 59fb010e2cda264b4cd17da03d7ed126ecbaf4a0cb45ab762d2fd9241718d64b
        JLD_char6.mat: 142936cd9702924facdc7f8096f3b65989030abcb004360bc43a918d57ee6f0b
        JLD_char7.mat: 6dbe7d80a5e4f56b29eed4e779f463ec449b3959e70f8d7ae970b082bedffb57
        JLD_char8.mat: a612367d653e35b7ad97c74826026c50a359497c597a1cc2f1d441b371c359e7
        JLD_char9.mat: 76180fdcafe9391e4ae7dec587715bb3c331ff48f865c0e8018fade0a0d88b55
        JLD_char10.mat: 1eac5b0cdbfd770f83522ed25dd2ac8e08ccfe5546f95b358c69bb43807854c2
        JLD_char11.mat: c089723df01cbe3df0b8173897561801663b6fe66f5d4eeb766a607f2e76dba9
        JLD_char12.mat: 9a96801fda98d673f6e966a08ae9358820fc66c361600095aec4efbf24ec1f82
        JLD_char13.mat: 29f47edc53ba6de38c3d8781dd2418484f8f36001caf4867beb3e39d6047541d
        JLD_char14.mat: d50d8ea01de6653ddb21cbcc7bb045f5075380a318ac364ac888f7ff8eb107d4
        JLD_char15.mat: 12032341431848325b714c516fe60f399d582c35cba4525c32e508f70bba7540
        JLD_char16.mat: 90464b81ab9f55fc7a87339cce1a21fab62cccada16c1d082945f8db1cfef88d
        JLP_char1.mat: 90186605dce30e8856d09be73e5ccadb42b79600ceac8b767a6ecf7426b4ad19
        JLP_char2.mat: a9403993e1c09721f521d86d6123bf893e6468898d25e67e2bb704f393521457
        JLP_char3.mat: 77a997a50ef7b9259945e6702fb90752793e0c0cc525bc729b462bcbbe61306b
        JLP_char4.mat: 26b6dcd84a47c45ea24f5601a1825dbf8527eb9719e814e255a3e6b8ca8726d1
        JLP_char5.mat: c40eacc0609f9f2bda9176d195034be4070c5d08e22e1580dfeb666c1cc7a845
        JLP_char6.mat: cf0dd09dfa04acb17109e0af427abea49efbce681f65180f0f60f3d44ed4110f
        JLP_char7.mat: cb8d25088a78a3ddfb8adf83016a53ed0e4f522bf8b839c956139fabfac2a0f1
        JLP_char8.mat: b87b07eef2abd14216db1b16199e6af80006e2551a82a22a169a341d90fe39e9
        JLP_char9.mat: d3b26faa54b400bdc05f4cac8217e67d0c7e11e8acfab571db8fdffc8cf5c369
        JLP_char10.mat: 4ab9f82ae18f3987ba7a9a52f7bac77f7c12d6f62c56306876335bde426b632d
        JLP_char11.mat: 1a4265adf20a7f3222d62e762ec9299fc6784bf4d9f937b8f295ad20911cc526
        JLP_char12.mat: 491bfc60ecc9566b971a97bf040e683d5d258e79bd6a8075933de8826cb460ed
        JLP_char13.mat: 9f510a41f19a7f66122166999d27c4f750b7bb165a3b952110af6fc1dc760b35
        JLP_char14.mat: bbf3d1884db73651220170a3e16a923d5db157716595f058a599054a17d57104
        JLP_char15.mat: 88db48aa941ac77a1ccbfe381fb1a171fefe9e63485c473ca00190112d0ffb78
        JLP_char16.mat: 89a4724ec27c4eda4d9e50a991edc6252d1f1d5c96d570630bc77962c2c8ad8a
        JMR_char1.mat: a05bdb7711719cfd4b8ce03dbd9466f6b0351ddf36732fd23ee21dbf5950b0d0
        JMR_char2.mat: e9f681eac8a0cd48a3a739282a89b98fa53ecdd2d88b58a046d669cfd711d1e9
        JMR_char3.mat: 32d6ae27dd2a58cc7dbd2212309bcf7328ce3049d04cc8e146a0cd778c3396d2
        JMR_char4.mat: 91049fb619f3aa19c127247c4a5f840fc75dcbbf1db89a63973716c55ec98d0d
        JMR_char5.mat: b8f7c4a0f0e05e4930b9c916cd501574442be47be9d5d3c0f68c72d333be478d
        JMR_char6.mat: 2687603172d9c3620c4a33d8cd47b9ea47d361258d0ba963c3ad6427c02c56aa
        JMR_char7.mat: 29b03d4554e29c06cab5b1d515e9d99aed42093b89ad66d0812d726813e84022
        JMR_char8.mat: 058b3efce1afb6082028cdd11e4185cad602a04fb628d875450069bc822d8c36
        JMR_char9.mat: 4a0ac6507d12604cf0ee86b9b1ca31463c447c1e575d0e0c1010ea4578a609d5
        JMR_char10.mat: 5bd8c408cdbf4b90250256d6fc3ecd3f02fbe962a3686303d5ea5c7ca9461a9b
        JMR_char11.mat: 1919bc304228a88c0daf0630736b144ceeafe42811ce1067c11f17d1423c9331
        JMR_char12.mat: 72336271cadb7cb8d6a37e23c32d62084f98ae6e4391eb8f3cda4ac92fe1712b
        JMR_char13.mat: 092a77688de735be84372e0faf59ddf09e3fc40cc19c2094032d90ddd95592d0
        JMR_char14.mat: b3b78bc0de7d36e36964fc171f361303776d55f67d0b741ff641acc14447b0a5
        JMR_char15.mat: a927c59761815d25775145c1a1cad9a1e463eda3ec5f81087150ca24f87ba255
        JMR_char16.mat: 1c118ba981c94bf76f1f6973d0a80d99830fd2490e1c78791d42c83ec3bf25dd
        JSC_char1.mat: ed499d78758b5a5fdeaa17740ba6d2352cc94a3b57aa73af209f713590cf51aa
        JSC_char2.mat: 263fe4afbe6bbac2e4b06a78972f4b448602878ec0fa02ba4a4e3ad46dd4c2bb
        JSC_char3.mat: e30101a47f31af78287f628666c16a2075738ffa8621c1dc13dbc3dc498d7c5a
        JSC_char4.mat: c7d7359f582faf7115020bfa892508fef42b4603d1376bdc4a24bcf43c005130
        JSC_char5.mat: 5da6fc8eb6eab22322d5d39064c5e1e952dd66a5cb526ed0704a790bbabbe656
        JSC_char6.mat: 24a42a649758ef1f09b4c93762b500efbf3263d0986fc0d6c9578e47f363ac81
        JSC_char7.mat: 9a548084c66c0d3cfad9b9fe71272e3570f5a4db846a6061ca34e0756efe5050
        JSC_char8.mat: 168ca9cecf76c7fee1986d37eda831aaa0537fa2660a27f35f344b89d6b739df
        JSC_char9.mat: 2f611dd7a024bc54d8449dbec4c306bde799e168b03cca09df7a1a113ce39468
        JSC_char10.mat: a3c81148b29f6699947c3b030030c5f325f438370917ca9c4302bd09eda9b505
        JSC_char11.mat: c6b94d22280da73e88ffb5333e5caaddb085603d9a6660ef77567136455deb46
        JSC_char12.mat: 1560590a3b355934adf3cce53a9b8078a79f88173440f517fff69cd3c8031d84
        JSC_char13.mat: cf9ef39f8749c658d3439e9ab8151062e58a19d42265e2e583bc375bea74dab2
        JSC_char14.mat: 9d986b3530553cfceb67430bfe016c590e0ca3c3969dd4ad2891211d3ef3878b
        JSC_char15.mat: 3eaa18707d7cb615c192ecf217c6f211208555b1b65962e5f1cc2be042e86055
        JSC_char16.mat: 0b9311703766101e1c3422af67b966e3b61218958b48402ffcfd1dc8437f3817
        JST_char1.mat: 3e59effff6f664f68a696ee0aee31ea0a56fa643d8f3fc59b6bafdbe35e96203
        JST_char2.mat: d6ee1886d7f5b73656bb5ace7aac1d1713a3c70533bd478bf8ed451a379ed01d
        JST_char3.mat: 0b37a6373b29dd8453a32f49ddb105a7068933dc3c6c02810efdbccf26ed6a8e
        JST_char4.mat: ac936764064ba03327ef254c65397c35f1280db451e7e588fa6a4081bcf76129
        JST_char5.mat: 7075dc019671de5efc255ab322427d779a56198dd57d7dbccba17f536e6f5574
        JST_char6.mat: 7a30983629b85a59e876f9d02eaa3fd2ac454bd21dfb517901a28b3e76b7f651
        JST_char7.mat: 28f18a74cd03adc08126aa6b04a6ce39b1f228db4e31d9b5b108a2e906b14283
        JST_char8.mat: 21d4ab7d5e696f20abeee26770d9b57412af04b5bf51bf57abca219858272d5a
        JST_char9.mat: 31879f60ad30464e2602ad1d21dfb0b4aca2a633b305afea2976b8d58117d191
        JST_char10.mat: 710fdbbf0587e79256182e34a0994b5a91145c0c6282286969662ba91f7f032a
        JST_char11.mat: 436161a3b608877e46830828a9b903e7ef8f1f4549767a339d2787778bc26d19
        JST_char12.mat: 4b71a36cdfcd3ead15ce205ac33ba97a3fe670e36653c8203b5f6b77604dc939
        JST_char13.mat: 056f4f3061e584faa0b807a405a71b1f2f13fd0d7a5448c0974c6d79e115eca8
        JST_char14.mat: 337593842b4d7fc61ee6f8b09745ae6943718ae92e43b43ea7c4dd6546a2b41b
        JST_char15.mat: be592da90f717509695062300c750ba78d3cd6f2cc0ec8574cf2fa1ac92d2a33
        JST_char16.mat: 5f8fc6e80e5c29947d136996a6d32ede99d38304f2e82a6a31a90882fd6eb4d3
        LAC_char1.mat: 5ff26bf181d7df75e739024086ff26f53f6f4a8976af730849e51f0dcbc66a2d
        LAC_char2.mat: 087118c8e1f63a96ba345b46880623a76cd04dfcc755cd04be1d0ba820f9cf6c
        LAC_char3.mat: 95aac1e1ffe416172a5d4c24312c5076e3cc8f9ab692a13e600641b59179b449
        LAC_char4.mat: f1ffe9b862dd64611865c01833192f5af27cd014262f62985535505eeeec1b60
        LAC_char5.mat: aeaec11e9d442727d6d3df837d92712cc7d217f1ae7574b1cb3b0f6a3f4f3f45
        LAC_char6.mat: 62293aa84fbdefb25ffb4916db7388968fd33f7e7529c649f6c119001fa885d6
        LAC_char7.mat: 1178ab3dda92db9c047579ebcfae06699c5108944f76ea83a29fee35e5cc1ec8
        LAC_char8.mat: 5ce6f500bbb609702ff5e5ddd20c4fce93c828230111e65cfb65706c5cfc448e
        LAC_char9.mat: a148bcfb8b28b927e76c02787a6e575211dc6d2fdb0bfeff3f47e94517cb2fd1
        LAC_char10.mat: 116354f52b7ec16e66e320e5ba98fdde656e198176bd7d0c2ed30ab6ff132871
        LAC_char11.mat: 00f1eff80f910cd629ac0abfdf191c483b4eaf4b8167690f2528aee7ab7c46a4
        LAC_char12.mat: db4c034a7fbb7bc39845772f69d978c0cfe03c33588d48685d337ae7d79a3bfc
        LAC_char13.mat: 9cdacc01edf4d92a6ce50552ec27b9b0cd86757eb804cf24a51826309d39a159
        LAC_char14.mat: 788c41b7cbf4fe2d6a368cdaf8fcb8b5ca689001598bf4c5e366e9d2e01d334f
        LAC_char15.mat: f259a41ec32b53c3a6c3dbfe527760e73694aed05625e39720e263f21074f8c0
        LAC_char16.mat: d811d9edcca2dfdeb76df1ee7af374cd8a929df16bd6daa53ad05fbbeba36227
        LAG_char1.mat: c3c24ca5eb9e29f146bae8acb97d11fa5856ebc9359ee885df99c7b9ee428a52
        LAG_char2.mat: 1dbde97b6676e22456bee43c39bda8730ba9968b9d1274b493bb0a11490c9bb2
        LAG_char3.mat: cfabcdbb851af18f1d9deaaa43cb35ecc21ba773c9fdbbdf60d30d1aec014125
        LAG_char4.mat: 99ebc9fa7cb9408211eafaa519e674209d0b5d5f8120b538e2d5b92b88b7a7ee
        LAG_char5.mat: c503722498860d6963609f26ab69f3c5917a22ba301939d3ca47bc203ba1c187
        LAG_char6.mat: 0ce0fa95187a7411756f75f7b9de1bb2a2ffca2782b6fa9714d3ae6ad1c943d5
        LAG_char7.mat: 1a9e7a44da0201982dd5c9f1e148e4b305051fd04638ef5675430b203d740bf9
        LAG_char8.mat: 6724f9d5eed6b6c09130a64d18edfe33cfa7da14eeedb927b38daff7e980a3b0
        LAG_char9.mat: 877bc05544a22b6b35715bf9d1932934732c8d890545f92f2f37e3ff8e0d7c00
        LAG_char10.mat: 5eb6c062bfdb5c3cbd19fad2476e575fd70ba799717d27f95f2ce193d6b242a5
        LAG_char11.mat: 9900fe02222929222b4eb02758fd9cfdd69f34941cce3f0b480226f6c5d95c0f
        LAG_char12.mat: 4b9490015d72ca319f58571749c255f6e3f0def6cee42b218caa7b881cd9aaa9
        LAG_char13.mat: 88b5bdc8b56495daa2a39b1254ea8ea7caedf48b7d28398f7b2af103823ffef7
        LAG_char14.mat: e0faa9ac89cd277014f948a09f71f5fb41ae2d3fcb7e1d54a4b01bbf02013c21
        LAG_char15.mat: c14b7bd128735fadfad1a6b6abbd4bb8c153a7edd71b48e8235b827094a0327c
        LAG_char16.mat: 31423b709c842e2eff59138bd4e92e2bde6ce1ae5aff36f5534f4e407bda86b3
        LGP_char1.mat: 1518279667a6e18732100e0808f4e3979b4590bc9873220013575a1c0909e601
        LGP_char2.mat: 37b2239366966d20158d9f07519952b5bf441d60da33690044423925575e1d0d
        LGP_char3.mat: 2f7fb88b762fc8293b54a6a0c41776ec3618089f3198cac9670c529ef6420fbf
        LGP_char4.mat: 6787a94f8a6c8cc1790e1a7d47d6bd4d52757ce1a8b2b65932554ee2542d5a28
        LGP_char5.mat: 0f4163bdb36860b6456b7133d1a8f93fc9010e71119743c5c7a1181318799283
        LGP_char6.mat: 4ab40be3be5ecee7ae23347f68058b83898a4eec2ca2eb3b316da8b6d0d47aba
        LGP_char7.mat: b982757cd8e1da1e759b4a76bde80b37f460e449a7523d1b1ad20696d1b40cf5
        LGP_char8.mat: a819c24003db6095feb3453bff50c54698ef9329c25ac6d5be7cc492edbb8823
        LGP_char9.mat: b4bcf4629d99199f3872fbb729fff8c2a277851b116903b55c4ae6c9276ff7d6
        LGP_char10.mat: 7a4895c193a1d8f900cd630723c82089c63c0f1f9e458296a8fd09816adb6127
        LGP_char11.mat: 46775d8e6bc4a74ed68a4e8f9b26edbd5b1a0c18d17d19e6f8e86b630c064b81
        LGP_char12.mat: 18b5f02db24ae9a119101dd3a708e5f993f52ab12e3273e854db59ef73d0a5b9
        LGP_char13.mat: 2b7d8b8cf34a82ed22e25eaf573ec3a897b5790556d91553fc883ea61ee125b2
        LGP_char14.mat: 331cbf8a7f6855708532d42637d7c64546cce4889f0a32ee128d2a2b8998f7f6
        LGP_char15.mat: cf2e265528868555b6f2e1d79bc5003e3146b17636e79dd0cddeb75a7340a57c
        LGP_char16.mat: 0d5092b67f9d50eff04b040fa30cedc47386480ec7a1bd849ad2d74d93aefb94
        PGA_char1.mat: f3b386b035af91f92b9a9cd76c1cf5bd52ac2e2b07db50a531a3d3e4d41acf47
        PGA_char2.mat: d8d8d04ae5914607be864e22291931a53cfcafc3e0273c40eba8fa1388e37987
        PGA_char3.mat: b46d88b443a479056f14dc7ef2e90e8faef517d35f835597c31496054c84c21c
        PGA_char4.mat: 3960e4861ab707db9b06ecfc4bedb109275e8db50c74270062d5645895a2ebb7
        PGA_char5.mat: bf1dc4d45cb39b3acea09611703ca7c1891361e564f1523080725ea970b9bcc8
        PGA_char6.mat: 6725305b4d791b94e48d83ad7742c3fc6c82fbb63b2ef70716f12acb27617828
        PGA_char7.mat: 3244fa36c241fbc0957a80507a991e97381bfd448858bfd434ae51c79e0b0d5b
        PGA_char8.mat: 54253811bd65018cb020e34b6b2758d154218f6e79db49c1c28f502799d8dde2
        PGA_char9.mat: 814bb8bfde937ddcdc7972e9d788c213f3f9ebbfecc9e5b2aac76ed413d1e14b
        PGA_char10.mat: afcf515caf6a654ff59a6a1de34f948a51d92b753a4455ebc3771aa2dfd3acf6
        PGA_char11.mat: e5cfdae25ccdebdcec97adb55c15fea08a55375707eb78c5645b5881d757a295
        PGA_char12.mat: 752cad878d5f023d88a02d66bef8d58bbd762578abc4a3b7655e424f7bf8b48e
        PGA_char13.mat: fb972d588198dc8dfb9e18632a702fb175775294fef12f3d0d74147363fbd503
        PGA_char14.mat: 99b8547d8dbf993f90c7e79a0205278dbc6f5aff35e77e99d066c57e20b068f0
        PGA_char15.mat: 8b1225ffa8412347501f117839230027890884bf56ee4f21f391d676b4d1e467
        PGA_char16.mat: 6c4c1f72eb7f1b65bd2f3ff959f18b3ca89e7c1ca488c830dcac824e075be264
        WFG_char1.mat: cda8c3c8fade97f2427e075ef32013ce04ec35f7d50bb0548b831c33c583dcc5
        WFG_char2.mat: d69bfd3d0f6ac308996a864fc6a96876c323cb32d9a072afe4d4b52477e40030
        WFG_char3.mat: 38d326984c86619bad6e616552311c0ac7800cddc120f423e932f6cfab7eca44
        WFG_char4.mat: 52d40af62a0d64ba243d08c4e89cc3b4cdb70ebc8cff1c141aa1d1b45797306c
        WFG_char5.mat: b760a0aa9cb722b89ab2d119a41495652c9473313f048dabc9e1c524f03f8710
        WFG_char6.mat: 20393ebf54428f0203b49a985c8a05deba447af3d4dc56773aa53f4afc9d8490
        WFG_char7.mat: 974e6b4ff7bc345cd3308259a098dab4ed5e9e4b3552e19f1094881354aa87d2
        WFG_char8.mat: 95dfa33c8c7293f17d6def1cff6013ef20c41e75cd3afcdefbae16f499246872
        WFG_char9.mat: 910b79fb840bc1e0134ecc9ffe0d599043384fa6026e715e08892a192f051565
        WFG_char10.mat: 1a55c7911371c4acb831736ef25d13973e65beffafa7764a95ade9ad32e632a8
        WFG_char11.mat: b3c39dcc9bfb3110e90dead0d5a468ee68df0de8fec2a07730aa6438f412e480
        WFG_char12.mat: fdcd11e6e18c3694427184db9248c84ffcafdb97cfede4b6053f7e63facf19fe
        WFG_char13.mat: c4bd555253af0067e094a45b93e3fb4ee09fccec22741c2ad9c13e54c1cea70f
        WFG_char14.mat: 1f70480a0f40ca93b92ba3f6e5ffeed3bfcd3a41b49e684b9d9ef878620a9ba5
        WFG_char15.mat: 6e515df50434d8a76a6a4dfaa0c38c6766693b3cc43b2a41a41a72fe6e9aa796
        WFG_char16.mat: cf7c430d3d216bb93c99e735570f8f59fb3115679043b5ac6133c0dd3ec5d131
        XCL_char1.mat: 261da38eabde912ff37bd65676c0a167f65bcdce69c595453ef4db20eb2585a9
        XCL_char2.mat: 62baa551cab5d061da9d7ec33ba941807a380e903bc41c86cc174b710a04ace9
        XCL_char3.mat: 7385c4498b00574c63b8dd1395874da2d860a240b372387079e0273260766fa0
        XCL_char4.mat: 77b6a72f4a36615a00a55b49e0cfa9d851fddbfdde30d1ca81e46abeb3ffc779
        XCL_char5.mat: 7c1d93e3f2512d9937a11961dc0a2a3e3c4d1ad519831b98791537248b39ca25
        XCL_char6.mat: 1f9a87ad7fd8db19c9cb46e61cc4577400fcc0c5c8acb8071713234073c77c5a
        XCL_char7.mat: e210f1125e5f545ffb3794763416e7a4faaf6d54bcd47ac33274b319d081042e
        XCL_char8.mat: d0d2991cd8e7c8f3effdfb01ff21863bae4c1ab841b09d3bedf1c7e014b13799
        XCL_char9.mat: 372b3dca5dbd9a91dc3d3cdcb11f7d612d6d4587d9bf8161e8aba0e9a503d72e
        XCL_char10.mat: 1570feaa1466c1a3ccd4be712d59ed097883b77681cf8fa33f6d1074a396eb44
        XCL_char11.mat: fe151d55c30734f0e0f5c352a9be5ce2b680e7594b3da75867bc8514f15c7fb8
        XCL_char12.mat: 10a77a866059e29361b840af9d9ee9f876cdcb4790b7d3db341b1b2e86f729b7
        XCL_char13.mat: 4873276fd1ad0241bceada65073ac875831e0f489d3db717441ee33b7daa3c44
        XCL_char14.mat: dd1544c6ed4a275bca2deeaa81e85524deb700989759d769001013ade10e8635
        XCL_char15.mat: 06c7c84b601f2d5bf78388693addaf94e0a8abbf8ad94da79ba4c306912bb248
        XCL_char16.mat: 8a334a94266aa0206021c6246d4cb60a8f11e8065a8fb86b96e764650f20732f
